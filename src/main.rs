use std::process::ExitCode;

/// With glibc's allocator a long log takes a tenth longer, as each thread's heap grows a few pages at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ci_triage::run()
}
