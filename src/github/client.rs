//! Requests to the API: the token, redirects, status checks, retries of reads, and paging.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, IF_NONE_MATCH, USER_AGENT};
use http::{HeaderValue, Method, Request, StatusCode};
use octocrab::OctoBody;
use serde::de::DeserializeOwned;
use url::Url;

use super::error::span;
use super::limits::{self, Limits};
use super::progress::Progress;
use super::transport::{Response, Transport, host_of};
use super::{Access, Error, Oversight, RESERVE, Result, Route, Token, wire};
use crate::clock::Clock;

const JSON: &str = "application/vnd.github+json";
const RAW: &str = "application/vnd.github.raw+json";
const AGENT: &str = concat!("ci-triage/", env!("CARGO_PKG_VERSION"));
/// The pause before each repeat of a read.
const BACKOFF: [Duration; 3] = [Duration::from_millis(200), Duration::from_millis(600), Duration::from_millis(1800)];
const MAX_REDIRECTS: usize = 5;
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1000;
/// After this many stalls with no download between them, log storage is taken to be down.
const MAX_STALLS: usize = 6;

pub struct Client {
    access: Access,
    transport: Transport,
    limits: Limits,
    requests: Cell<usize>,
    quota: Cell<Option<usize>>,
    /// Requests to the API that `quota` may not count yet.
    in_flight: Cell<usize>,
    /// The stalls since a download last succeeded, with the latest.
    stalls: RefCell<Option<(usize, Error)>>,
    /// `None` unless answers are being remembered.
    answers: RefCell<Option<HashMap<Url, Rc<Document>>>>,
    /// The latest answers that had an ETag; `None` unless they are being revalidated.
    tagged: RefCell<Option<HashMap<Url, Rc<Document>>>>,
    oversight: Oversight,
    pub clock: Clock,
    pub progress: Progress,
}

/// A JSON answer, with the address of its next page.
struct Document {
    bytes: Vec<u8>,
    next: Option<Url>,
    etag: Option<String>,
}

/// A request, but for its address.
struct Call {
    method: Method,
    accept: &'static str,
    body: Option<String>,
    /// That of the answer in hand.
    etag: Option<String>,
}

impl Call {
    fn get(accept: &'static str) -> Self {
        Self { method: Method::GET, accept, body: None, etag: None }
    }
}

impl Client {
    pub fn new(access: Access, clock: Clock, oversight: Oversight, notify: fn(&str)) -> Result<Self> {
        if matches!(&access.token, Token::Given(token) if !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Setup("the token holds a space or a character that no token has".to_owned()));
        }
        let (transport, limits, requests, quota, in_flight, stalls, answers, tagged) = Default::default();
        Ok(Self {
            access,
            transport,
            limits,
            requests,
            quota,
            in_flight,
            stalls,
            answers,
            tagged,
            oversight,
            clock,
            progress: Progress::new(notify),
        })
    }

    pub fn requests(&self) -> usize {
        self.requests.get()
    }

    pub fn quota(&self) -> Option<usize> {
        Some(self.quota.get()?.saturating_sub(self.in_flight.get()))
    }

    pub fn remember(&self) {
        self.answers.borrow_mut().get_or_insert_default();
    }

    pub fn revalidate(&self) {
        self.tagged.borrow_mut().get_or_insert_default();
    }

    pub fn forget(&self) {
        self.answers.borrow_mut().iter_mut().for_each(HashMap::clear);
    }

    /// Whether what is left of a token's quota is needed for more than details. With no token, it is small anyway.
    pub fn is_on_reserve(&self) -> bool {
        self.anonymous().is_none() && self.quota().is_some_and(|left| left <= RESERVE)
    }

    pub fn host(&self) -> String {
        host_of(&self.access.api)
    }

    /// For its typed builders of requests. It knows neither the address nor the token, so it must send nothing itself.
    pub fn octocrab(&self) -> Result<&octocrab::Octocrab> {
        self.transport.octocrab(&self.access.api)
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &Route) -> Result<T> {
        parse(&self.document(&route.under(&self.access.api), route.is_fresh).await?.bytes)
    }

    async fn document(&self, url: &Url, is_fresh: bool) -> Result<Rc<Document>> {
        let known = self.answers.borrow().as_ref().and_then(|answers| answers.get(url).cloned());
        if let Some(document) = known.filter(|_| !is_fresh) {
            return Ok(document);
        }
        let earlier = self.tagged.borrow().as_ref().and_then(|tagged| tagged.get(url).cloned());
        let whole = async |mut response: Response| {
            if let Some(earlier) = earlier.as_ref().filter(|_| response.status == StatusCode::NOT_MODIFIED) {
                return Ok(Rc::clone(earlier));
            }
            let etag = response.header("etag").map(str::to_owned);
            Ok(Rc::new(Document { bytes: response.bytes().await?, next: self.next_page(&response), etag }))
        };
        let call = Call { etag: earlier.as_ref().and_then(|earlier| earlier.etag.clone()), ..Call::get(JSON) };
        let document = self.read(url, &call, whole).await?;
        if let (Some(tagged), Some(_)) = (&mut *self.tagged.borrow_mut(), &document.etag) {
            tagged.insert(url.clone(), Rc::clone(&document));
        }
        if let Some(answers) = &mut *self.answers.borrow_mut() {
            answers.insert(url.clone(), Rc::clone(&document));
        }
        Ok(document)
    }

    /// A file of a repository, as it is.
    pub async fn raw(&self, route: &Route) -> Result<Vec<u8>> {
        self.read(&route.under(&self.access.api), &Call::get(RAW), async |mut response| response.bytes().await).await
    }

    /// Gives `consume` the body to stream. If that is cut, all begins again at the API, since a signed link expires.
    pub async fn download<T>(&self, route: &Route, consume: impl AsyncFn(Response) -> Result<T>) -> Result<T> {
        if let Some((MAX_STALLS.., error)) = self.stalls.borrow().clone() {
            return Err(error);
        }
        self.read(&route.under(&self.access.api), &Call::get(JSON), consume).await.inspect(|_| drop(self.stalls.take()))
    }

    pub async fn list<T: DeserializeOwned>(&self, route: &Route) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let take = |page: Vec<T>| {
            items.extend(page);
            ControlFlow::Continue(())
        };
        self.pages(route, take).await?;
        Ok(items)
    }

    /// Hands each page to `take`, until that has had enough.
    pub async fn pages<P: DeserializeOwned>(
        &self,
        route: &Route,
        mut take: impl FnMut(P) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut url = route.clone().query("per_page", PAGE_SIZE).under(&self.access.api);
        let mut seen = HashSet::new();
        while seen.len() < MAX_PAGES && seen.insert(url.clone()) {
            let page = self.document(&url, route.is_fresh).await?;
            match (take(parse(&page.bytes)?), page.next.clone()) {
                (ControlFlow::Continue(()), Some(next)) => url = next,
                _ => return Ok(()),
            }
        }
        Err(Error::Malformed("its pages never end".to_owned()))
    }

    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &Route,
        body: Option<serde_json::Value>,
    ) -> Result<T> {
        self.forget();
        let call = Call { method, accept: JSON, body: body.map(|body| body.to_string()), etag: None };
        let bytes = self.send(&route.under(&self.access.api), &call).await?.bytes().await?;
        parse(if bytes.is_empty() { b"null" } else { &bytes })
    }

    async fn read<T>(&self, url: &Url, call: &Call, consume: impl AsyncFn(Response) -> Result<T>) -> Result<T> {
        let (mut pauses, mut timed_out) = (BACKOFF.into_iter(), false);
        loop {
            let error = match async { consume(self.send(url, call).await?).await }.await {
                Err(error) if error.is_transient() => error,
                settled => return settled,
            };
            self.note_stall(&error);
            match (&error, pauses.next()) {
                (_, None) => return Err(error),
                (Error::TimedOut { .. }, _) if std::mem::replace(&mut timed_out, true) => return Err(error),
                // `send` sits a limit out, or fails at once.
                (Error::RateLimited { .. }, _) => {}
                (_, Some(pause)) => self.clock.wait_until(self.clock.instant() + pause).await,
            }
        }
    }

    fn note_stall(&self, error: &Error) {
        let Error::TimedOut { host } = error else { return };
        let earlier = self.stalls.take().map_or(0, |(count, _)| count);
        if earlier == 0 {
            self.progress.say(&format!("{host} has stalled; trying once more"));
        }
        self.stalls.replace(Some((earlier + 1, error.clone())));
    }

    /// Sends one request and follows its redirects. Any status but success is an error.
    async fn send(&self, url: &Url, call: &Call) -> Result<Response> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            if self.is_api(&url) {
                self.limits
                    .lifted(&self.clock)
                    .await
                    .map_err(|wait| Error::RateLimited { wait, anonymous: self.anonymous() })?;
                self.requests.set(self.requests.get() + 1);
            }
            self.oversight.admit_request()?;
            let (request, counted) = (self.request(&url, call)?, usize::from(self.is_api(&url)));
            self.in_flight.update(|count| count + counted);
            let response = self.transport.exchange(&url, request).await;
            self.in_flight.update(|count| count - counted);
            let response = response?;
            // What a refusal says is out of date once the limit has been sat out.
            if !matches!(response.status.as_u16(), 403 | 429) {
                let remaining = response.header("x-ratelimit-remaining").and_then(|left| left.parse().ok());
                self.quota.set(remaining.or(self.quota.get()));
            }
            match self.redirect(&response, call) {
                Some(next) => url = next,
                None if response.status.is_success() => return Ok(response),
                None if response.status == StatusCode::NOT_MODIFIED && call.etag.is_some() => return Ok(response),
                None => return Err(self.refusal(response).await),
            }
        }
        Err(Error::Malformed("its redirects never end".to_owned()))
    }

    fn request(&self, url: &Url, call: &Call) -> Result<Request<OctoBody>> {
        let mut request = Request::builder().method(&call.method).uri(url.as_str());
        request = request.header(USER_AGENT, AGENT).header(ACCEPT, call.accept);
        if let (Token::Given(token), true) = (&self.access.token, self.is_api(url)) {
            let mut value = HeaderValue::try_from(format!("Bearer {token}")).map_err(|error| Error::setup(&error))?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        if let Some(etag) = &call.etag {
            request = request.header(IF_NONE_MATCH, etag);
        }
        if call.method != Method::GET {
            let length = call.body.as_ref().map_or(0, String::len);
            request = request.header(CONTENT_TYPE, "application/json").header(CONTENT_LENGTH, length);
        }
        let body = call.body.clone().map(OctoBody::from).unwrap_or_default();
        request.body(body).map_err(|error| Error::setup(&error))
    }

    /// The same scheme, host and port: the only place that the token goes.
    fn is_api(&self, url: &Url) -> bool {
        url.origin() == self.access.api.origin()
    }

    fn redirect(&self, response: &Response, call: &Call) -> Option<Url> {
        let next = response.url.join(response.header("location")?).ok()?;
        let stays_secure = next.scheme() == "https" || next.scheme() == self.access.api.scheme();
        let follow = match response.status.as_u16() {
            301..=303 | 307 | 308 if call.method == Method::GET => stays_secure,
            // A renamed repository. These two statuses promise that nothing was done.
            307 | 308 => self.is_api(&next),
            _ => false,
        };
        follow.then_some(next)
    }

    fn next_page(&self, response: &Response) -> Option<Url> {
        let link = response.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        let next = response.url.join(link.split_once('>')?.0).ok()?;
        if self.is_api(&next) {
            return Some(next);
        }
        // A server behind a proxy links to its inner name. Only the place in the list is taken from that.
        let mut here = response.url.clone();
        here.set_query(next.query());
        Some(here)
    }

    async fn refusal(&self, mut response: Response) -> Error {
        let (status, host) = (response.status.as_u16(), host_of(&response.url));
        if !self.is_api(&response.url) {
            // Log storage. Its 403 is an expired link, which a new request replaces.
            return match status {
                404 => Error::NotFound { anonymous: None },
                410 => Error::Gone,
                _ => Error::Server { host, status },
            };
        }
        let message = self.message_of(&mut response).await;
        if let (403 | 429, Some(wait)) = (status, limits::wait_asked(&response, &message, self.clock.now())) {
            if self.limits.hit(wait, self.clock.instant()) {
                self.progress.say(&format!("GitHub's rate limit was hit; waiting {}", span(wait)));
            }
            return Error::RateLimited { wait, anonymous: self.anonymous() };
        }
        match (status, self.anonymous()) {
            (401 | 403, Some(remedy)) => Error::NoToken { remedy },
            (401, None) => Error::BadToken,
            (403, None) => {
                Error::Forbidden { message, needs: response.header("x-accepted-github-permissions").map(str::to_owned) }
            }
            (404, anonymous) => Error::NotFound { anonymous },
            (410, _) => Error::Gone,
            (408 | 500.., _) => Error::Server { host, status },
            _ => Error::Refused { status, message },
        }
    }

    async fn message_of(&self, response: &mut Response) -> String {
        let refusal = response.bytes().await.and_then(|bytes| parse::<wire::Refusal>(&bytes));
        let message = refusal.map_or_else(|_| "no reason given".to_owned(), wire::Refusal::into_message);
        match &self.access.token {
            Token::Given(token) if token.len() > 3 => message.replace(token, "***"),
            _ => message,
        }
    }

    fn anonymous(&self) -> Option<String> {
        match &self.access.token {
            Token::Given(_) => None,
            Token::Missing(remedy) => Some(remedy.clone()),
        }
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| Error::Malformed(error.to_string()))
}
