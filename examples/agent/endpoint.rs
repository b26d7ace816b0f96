//! Posting to the API, over HTTP or, with the feature `https`, over TLS.

use anyhow::{Context, Result, bail};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue};
use hyper::{Request, Response, Uri};
use hyper_util::rt::TokioIo;
use std::ffi::OsStr;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

pub struct Endpoint {
    host: String,
    port: u16,
    path: String,
    headers: HeaderMap,
    #[cfg(feature = "https")]
    tls: Option<tokio_rustls::TlsConnector>,
}

impl Endpoint {
    /// Checks the API's base and key. Nothing is sent yet.
    pub fn new(base: &str, key: Option<&OsStr>) -> Result<Self> {
        let url: Uri = base.parse().with_context(|| format!("{base:?} is no URL"))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (url.scheme_str(), url.authority())
        else {
            bail!("{base:?} has to begin with http:// or https://");
        };
        let secure = scheme == "https";
        if secure && !cfg!(feature = "https") {
            bail!("an https URL needs cargo's `--features https`");
        }
        let port = match authority.as_str().strip_prefix(authority.host()) {
            Some("") if secure => 443,
            Some("") => 80,
            Some(_) => authority.port_u16().with_context(|| format!("{base:?} has a bad port"))?,
            None => bail!("the key belongs in AGENT_API_KEY, not in the URL"),
        };

        let mut headers = HeaderMap::new();
        headers.insert(HOST, authority.as_str().parse()?);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(key) = key {
            let bearer = format!("Bearer {}", key.display()).parse();
            headers.insert(AUTHORIZATION, bearer.context("the key has a control character")?);
        }
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self {
            host: authority.host().trim_matches(['[', ']']).to_owned(),
            port,
            path: format!("{}/chat/completions{query}", url.path().trim_end_matches('/')),
            headers,
            #[cfg(feature = "https")]
            tls: secure.then(tls).transpose()?,
        })
    }

    /// Posts on a new connection, which costs little beside a model's reply.
    pub async fn post(&self, json: String) -> Result<Response<Incoming>> {
        let mut request = Request::post(&self.path).body(json)?;
        *request.headers_mut() = self.headers.clone();

        let cannot_reach = || format!("cannot reach {}, port {}", self.host, self.port);
        let stream = TcpStream::connect((&*self.host, self.port)).await;
        let stream = stream.with_context(cannot_reach)?;
        #[cfg(feature = "https")]
        if let Some(tls) = &self.tls {
            let stream = tls.connect(self.host.clone().try_into()?, stream).await;
            return send(stream.with_context(cannot_reach)?, request).await;
        }
        send(stream, request).await
    }
}

async fn send(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    request: Request<String>,
) -> Result<Response<Incoming>> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    // The task ends when the response has been read or dropped.
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?)
}

/// TLS that trusts the system's root certificates.
#[cfg(feature = "https")]
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is the quicker build")]
fn tls() -> Result<tokio_rustls::TlsConnector> {
    use std::sync::Arc;
    use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto::ring};

    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    anyhow::ensure!(!roots.is_empty(), "the system has no root certificates");
    let config = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}
