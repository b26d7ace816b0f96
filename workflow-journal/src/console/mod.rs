//! The `serve` command: a web console for one journal.
//!
//! Each request passes the [`guard`], and then one handler reads the journal and renders a page.

mod action;
mod guard;
mod list;
mod problem;
mod run;
mod site;
mod workflow;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Router, middleware};
use clap::Args;
use workflow_runtime::__private::backend::durable_error;
use workflow_runtime::{DurableError, DurableErrorKind};

use guard::{Guard, LARGEST_BODY};
use site::Site;

/// The same port each time keeps tunnels and bookmarks working.
const USUAL_PORT: u16 = 7420;

#[derive(Args)]
pub struct Console {
    /// The journal's file
    journal: PathBuf,
    /// The port, or 0 for any [default: 7420 if that is free]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on. Nothing is encrypted, so prefer a tunnel to another address
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    /// A name by which browsers reach the console, such as that of a proxy; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Refuse every action
    #[arg(long)]
    read_only: bool,
}

impl Console {
    /// Serves until the process is ended. `announce` gets the address that lets a browser in.
    pub fn serve(self, announce: impl FnOnce(String)) -> Result<(), DurableError> {
        let trouble = |message| durable_error(DurableErrorKind::Backend, message);
        let site = Site::open(&self.journal, self.read_only)?;
        let (listener, address) = self.bind().map_err(trouble)?;
        let guard = Guard::new(self.listen, self.allow_host, self.read_only)
            .map_err(|why| trouble(format!("cannot make a token: {why}")))?;
        if !self.listen.is_loopback() {
            eprintln!(
                "warning: on {address}, the token and the runs cross the network unencrypted"
            );
        }
        announce(guard.entrance(reachable(address)));

        let serve = async {
            listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router(site, guard)).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.and_then(|runtime| runtime.block_on(serve));
        served.map_err(|why| trouble(format!("cannot serve on {address}: {why}")))
    }

    fn bind(&self) -> Result<(TcpListener, SocketAddr), String> {
        let bind = |port| TcpListener::bind((self.listen, port));
        let port = self.port.unwrap_or(USUAL_PORT);
        let listener = bind(port).or_else(|why| match (self.port, why.kind()) {
            (None, io::ErrorKind::AddrInUse) => bind(0),
            _ => Err(why),
        });
        let bound = listener.and_then(|it| it.local_addr().map(|address| (it, address)));
        bound.map_err(|why| {
            format!("cannot listen on {}: {why}", SocketAddr::new(self.listen, port))
        })
    }
}

/// A browser cannot go to "any address".
fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(ip) if ip.is_unspecified() => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}

fn router(site: Site, guard: Guard) -> Router {
    let pages = Router::new()
        .route("/", get(list::page))
        .route("/run", get(run::page))
        .route("/parts", get(run::parts))
        .route("/text", get(run::text))
        .route("/workflow", get(workflow::page))
        .route("/act", get(action::preview).post(action::confirm))
        .fallback(problem::no_such_page)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(Arc::new(site));
    // The guard changes a request's path, so it has to come before the choice of a route.
    let guard = middleware::from_fn_with_state(Arc::new(guard), guard::admit);
    Router::new().fallback_service(pages).layer(guard)
}
