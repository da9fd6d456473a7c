//! Remembers runs, and answers "seen before, and where?". It gives facts and makes no requests: what the store
//! lacks comes from the caller's `Source`.

mod archive;
mod attempts;
mod comparands;
mod let_through;
mod origin;
pub mod replay;
mod reruns;
pub mod runs;
mod search;
mod sightings;
pub mod skipped;
mod source;
mod store;
mod summary;
mod sync;
mod test_history;
mod timeline;
pub mod tracking;
mod trends;
mod usual_time;

pub use archive::Archive;
pub use let_through::let_through;
pub use origin::{Base, LatestOnBase, Search, base_run};
pub use search::search;
pub use source::{End, Listing, RunQuery, Source};
pub use store::Store;
pub use sync::{Unread, sample_passing_logs, sync, sync_jobs_like};
pub use test_history::{count_pull_requests, test_records};
pub use timeline::{Ancestry, DEFAULT_PERIOD, Timeline};
pub use trends::{compare_periods, trends, watch_jobs};
pub use usual_time::note_usual_times;
