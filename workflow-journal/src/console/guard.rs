//! Who is let in.
//!
//! The printed address has a token. A browser trades it for a cookie at once, so that no later address
//! has it. Browsers send a cookie to every port of its host, and so to any other server there. This
//! one is therefore bound to a random *folder*, in which all pages lie, and which no such server knows.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, AsHeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use sha2::{Digest, Sha256};

use super::problem::Problem;
use crate::view::frame::POLICY;

/// In bytes. The value of a signal is all that a body holds.
pub const LARGEST_BODY: usize = 1 << 20;
const LONGEST_ADDRESS: usize = 16 << 10;
const LARGEST_HEADERS: usize = 64 << 10;

const COOKIE: &str = "workflow-journal";

pub struct Guard {
    token: String,
    folder: String,
    is_on_loopback: bool,
    hosts: Vec<String>,
    is_read_only: bool,
}

impl Guard {
    pub fn new(
        ip: IpAddr,
        hosts: Vec<String>,
        is_read_only: bool,
    ) -> Result<Self, getrandom::Error> {
        let random = || getrandom::u64().map(|number| format!("{number:016x}"));
        let (token, folder) = (random()? + &random()?, random()?);
        Ok(Self { token, folder, is_on_loopback: ip.is_loopback(), hosts, is_read_only })
    }

    pub fn entrance(&self, address: SocketAddr) -> String {
        format!("http://{address}/?token={}", self.token)
    }

    /// `Some` is the answer that trades the token for a cookie. Otherwise the request may go on, and
    /// its path has lost its folder.
    fn check(&self, request: &mut Request) -> Result<Option<Response>, Problem> {
        check_size(request)?;
        let (headers, uri) = (request.headers(), request.uri());
        let has_origin = check_origin(headers, self.host(headers)?)?;

        let (tokens, rest): (Vec<_>, Vec<_>) =
            uri.query().unwrap_or_default().split('&').partition(|it| it.starts_with("token="));
        let in_address = tokens.iter().any(|it| self.is_token(it.strip_prefix("token=")));
        let is_bearer = values(headers, header::AUTHORIZATION)
            .any(|it| self.is_token(it.strip_prefix("Bearer ")));
        let has_cookie = values(headers, header::COOKIE).flat_map(|it| it.split(';')).any(|it| {
            self.is_token(it.trim().split_once('=').filter(|it| it.0 == COOKIE).map(|it| it.1))
        });
        if !(in_address || is_bearer || has_cookie) {
            return Err(Problem::locked());
        }

        let is_reading = matches!(*request.method(), Method::GET | Method::HEAD);
        if !is_reading && self.is_read_only {
            return Err(Problem::read_only());
        }
        // A browser adds its cookie to what any site has it send.
        if !(is_reading || has_origin || in_address || is_bearer) {
            return Err(Problem::new(StatusCode::FORBIDDEN, "the request has no `Origin`"));
        }

        // A link may have the folder of an earlier console.
        let name = uri.path().rsplit('/').next().unwrap_or_default();
        let query = rest.join("&");
        let page = if query.is_empty() { format!("/{name}") } else { format!("/{name}?{query}") };
        if in_address
            && is_reading
            && values(headers, header::ACCEPT).any(|it| it.contains("text/html"))
        {
            let Self { token, folder, .. } = self;
            // `Strict` would keep it from a link that is opened from a chat.
            let cookie = format!("{COOKIE}={token}; Path=/{folder}/; HttpOnly; SameSite=Lax");
            let redirect = Redirect::to(&format!("/{folder}{page}"));
            return Ok(Some(([(header::SET_COOKIE, cookie)], redirect).into_response()));
        }
        let unreadable = |_| Problem::new(StatusCode::BAD_REQUEST, "the address cannot be read");
        *request.uri_mut() = page.parse().map_err(unreadable)?;
        Ok(None)
    }

    /// Comparing digests takes a time that tells nothing of the token.
    fn is_token(&self, given: Option<&str>) -> bool {
        given.is_some_and(|given| Sha256::digest(given) == Sha256::digest(&self.token))
    }

    /// Another name could be that of a site which has pointed it at this machine. The port is free,
    /// since a tunnel changes it.
    fn host<'h>(&self, headers: &'h HeaderMap) -> Result<&'h str, Problem> {
        let is_known = |host: &str| {
            let Ok(authority) = host.parse::<Authority>() else { return false };
            let name = authority.host();
            let is_own = match name.trim_matches(['[', ']']).parse::<IpAddr>() {
                Ok(ip) => ip.is_loopback() || !self.is_on_loopback,
                Err(_) => name.eq_ignore_ascii_case("localhost"),
            };
            let is_allowed = self.hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name));
            (is_own || is_allowed) && !host.contains('@')
        };
        match Vec::from_iter(values(headers, header::HOST))[..] {
            [host] if is_known(host) => Ok(host),
            _ => {
                let why = "the request's `Host` is not this console's; `--allow-host` adds a name";
                Err(Problem::new(StatusCode::FORBIDDEN, why))
            }
        }
    }
}

pub async fn admit(guard: State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let mut response = match guard.check(&mut request) {
        Ok(None) => next.run(request).await,
        Ok(Some(welcome)) => welcome,
        Err(problem) => problem.into_response(),
    };
    let policy = HeaderValue::try_from(format!("{}; frame-ancestors 'none'", *POLICY));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, policy.expect("the policy is ASCII"));
    for (name, value) in [
        ("cache-control", "no-store"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        // Under `no-referrer`, a browser would withhold the `Origin` of the console's own forms.
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A body that does not state its length is cut off as it is read.
fn check_size(request: &Request) -> Result<(), Problem> {
    let headers = request.headers();
    let head = headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
    let body = values(headers, header::CONTENT_LENGTH).map(|it| it.parse().unwrap_or(usize::MAX));
    for (size, limit, what, status) in [
        (request.uri().to_string().len(), LONGEST_ADDRESS, "address", StatusCode::URI_TOO_LONG),
        (head, LARGEST_HEADERS, "head", StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE),
        (body.max().unwrap_or(0), LARGEST_BODY, "body", StatusCode::PAYLOAD_TOO_LARGE),
    ] {
        if size > limit {
            return Err(Problem::new(
                status,
                format!("the request's {what} is past the limit of {limit} bytes"),
            ));
        }
    }
    Ok(())
}

/// Says whether the request names its origin, which has to be the `host`, port and all.
fn check_origin(headers: &HeaderMap, host: &str) -> Result<bool, Problem> {
    let is_own = |origin: &str| {
        let rest = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
        rest.is_some_and(|rest| rest.eq_ignore_ascii_case(host))
    };
    if values(headers, header::ORIGIN).all(is_own) {
        return Ok(headers.contains_key(header::ORIGIN));
    }
    Err(Problem::new(StatusCode::FORBIDDEN, "the request comes from another `Origin`"))
}

/// A value that is no UTF-8 is given as empty.
fn values(headers: &HeaderMap, name: impl AsHeaderName) -> impl Iterator<Item = &str> {
    headers
        .get_all(name)
        .into_iter()
        .map(|value| str::from_utf8(value.as_bytes()).unwrap_or_default())
}
