//! One HTTP exchange through octocrab, with no redirect, retry or token of its own.

use std::cell::OnceCell;
use std::time::Duration;

use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt;
use octocrab::service::middleware::retry::RetryConfig;
use octocrab::{OctoBody, Octocrab};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::error::{causes, root_cause};
use super::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence. GitHub itself gives a request up after ten seconds.
const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// A body earns one more second with this many bytes, so a large one may take long but a trickle may not.
const BYTES_PER_SECOND: u64 = 16 << 10;
const LONGEST_BODY: Duration = Duration::from_secs(300);
/// Several times the largest page of runs.
const MAX_DOCUMENT_BYTES: usize = 16 << 20;

/// Loading the system's certificates is slow, so each scheme's client is made when first used.
#[derive(Default)]
pub struct Transport {
    plain: OnceCell<Result<Octocrab>>,
    secure: OnceCell<Result<Octocrab>>,
}

/// An answer whose body is still to be read.
pub struct Response {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: OctoBody,
}

impl Transport {
    /// It can only be made inside the runtime.
    pub fn octocrab(&self, url: &Url) -> Result<&Octocrab> {
        let secure = url.scheme() == "https";
        let client = if secure { &self.secure } else { &self.plain };
        client.get_or_init(|| build(secure)).as_ref().map_err(Error::clone)
    }

    pub async fn exchange(&self, url: &Url, request: Request<OctoBody>) -> Result<Response> {
        let octocrab = self.octocrab(url)?;
        let answer = timeout(READ_TIMEOUT, octocrab.execute(request)).await.map_err(|_| timed_out(url))?;
        let (head, body) = answer.map_err(|error| lost(url, &error))?.into_parts();
        Ok(Response { url: url.clone(), status: head.status, headers: head.headers, body: OctoBody::new(body) })
    }
}

fn build(secure: bool) -> Result<Octocrab> {
    // This fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds wherever a C compiler does")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT);
    if !secure {
        client = client.tls_certs_only([]);
    }
    let client = client.build().map_err(|error| Error::setup(&error))?;
    // octocrab's own retries would repeat a POST.
    let builder = Octocrab::builder().add_retry_config(RetryConfig::None);
    builder.build_with_reqwest(client).map_err(|error| Error::setup(&error))
}

fn lost(url: &Url, error: &octocrab::Error) -> Error {
    let (host, reason) = (host_of(url), root_cause(error));
    if causes(error).any(|cause| cause.downcast_ref().is_some_and(reqwest::Error::is_timeout)) {
        timed_out(url)
    } else if reason.contains("invalid peer certificate") {
        Error::Certificate { host, reason }
    } else {
        Error::Connection { host, reason }
    }
}

fn timed_out(url: &Url) -> Error {
    Error::TimedOut { host: host_of(url) }
}

pub fn host_of(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Hands over the body as it arrives.
    pub async fn stream(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (begun, mut received) = (Instant::now(), 0);
        let deadline =
            |received| begun + LONGEST_BODY.min(READ_TIMEOUT + Duration::from_secs(received / BYTES_PER_SECOND));
        while let Some(frame) =
            timeout_at(deadline(received), self.body.frame()).await.map_err(|_| timed_out(&self.url))?
        {
            if let Some(chunk) = frame.map_err(|error| lost(&self.url, &error))?.data_ref() {
                received += chunk.len() as u64;
                take(chunk)?;
            }
        }
        Ok(())
    }

    pub async fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let append = |chunk: &[u8]| {
            if bytes.len() + chunk.len() > MAX_DOCUMENT_BYTES {
                return Err(Error::Malformed(format!("it is over {} MiB", MAX_DOCUMENT_BYTES >> 20)));
            }
            bytes.extend_from_slice(chunk);
            Ok(())
        };
        self.stream(append).await?;
        Ok(bytes)
    }
}
