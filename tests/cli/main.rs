//! Tests of the real binary, one module a topic.

#[cfg(unix)]
mod act;
#[cfg(unix)]
mod action;
mod annotations;
mod bad_input;
mod brief;
mod causes;
mod clusters;
mod commands;
mod comment;
mod counting;
mod faults;
mod fetch;
mod gate;
mod history;
mod init;
mod inputs;
mod junit;
mod log;
mod logs;
mod mcp;
mod patterns;
mod problems;
mod properties;
mod reports;
mod retry;
mod secrets;
mod server;
mod stalls;
mod support;
mod track;
mod usage;
mod watch;
mod wording;
mod workflows;
