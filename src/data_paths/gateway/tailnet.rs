//! Has tailscaled forward each listener's port to this process, with the caller's address in a PROXY header.
//!
//! Whoever can connect to one of those local addresses can claim to be anyone. Other Pods cannot reach loopback. Peers on
//! the tailnet can, since tailscaled hands them the ports that it does not serve, but only at 127.0.0.1.

use super::connection;
use super::state::{Gateway, Intake};
use super::table::Table;
use crate::api_error::ApiError;
use crate::data_paths::accept;
use crate::tailscale::local::Preferences;
use crate::text::printable;
use crate::workloads::config::serve;
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;
use tokio::net::TcpSocket;
use tokio::task::{JoinHandle, spawn_local};

const LOCAL_PORT: u16 = 10_000;
/// tailscaled forgets what it advertises whenever it reads its config again.
const CHECK_EVERY: Duration = Duration::from_secs(1);
const TRY_AGAIN: Duration = Duration::from_millis(100);

/// The address spells the tailnet's port, as the PROXY header does not have it. So what tailscaled has stored before a
/// restart can never lead to another listener.
fn local_address(port: u16) -> SocketAddr {
    let [high, low] = port.to_be_bytes();
    (Ipv4Addr::new(127, 1, high, low), LOCAL_PORT).into()
}

fn serve_config(table: &Table) -> Value {
    let targets = table.ports.keys().map(|port| (*port, local_address(*port).to_string()));
    let forwards = serve::Config::forwarding(targets, Some(2));
    match &table.head.service {
        Some(service) => json!({"Services": {service: forwards}}),
        None => json!(forwards),
    }
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error(transparent)]
    Tailscaled(#[from] ApiError),
}

pub struct Forwarding {
    gateway: Rc<Gateway>,
    /// Whether the last check found everything in place.
    pub is_in_place: Cell<bool>,
}

impl Forwarding {
    pub fn new(gateway: &Rc<Gateway>) -> Forwarding {
        Forwarding { gateway: gateway.clone(), is_in_place: Cell::new(false) }
    }

    /// Never returns.
    pub async fn keep_in_place(&self) {
        let (mut tables, mut listening, mut told) = (self.gateway.table.subscribe(), BTreeMap::new(), String::new());
        loop {
            let table = tables.borrow_and_update().clone();
            let result = self.put_in_place(&table, &mut listening).await;
            self.is_in_place.set(result.is_ok());
            let news = match &result {
                Ok(()) => format!("serving the ports [{}]", crate::text::listed(table.ports.keys())),
                Err(trouble) => format!("not serving yet: {trouble}"),
            };
            if news != told {
                tracing::info!("{}", printable(&news));
                told = news;
            }
            drop(table);
            let _ = tokio::time::timeout(if result.is_ok() { CHECK_EVERY } else { TRY_AGAIN }, tables.changed()).await;
        }
    }

    async fn put_in_place(&self, table: &Table, listening: &mut BTreeMap<u16, JoinHandle<()>>) -> Result<(), Trouble> {
        listening.extract_if(.., |port, _| !table.ports.contains_key(port)).for_each(|(_, task)| task.abort());
        for port in table.ports.keys() {
            if !listening.contains_key(port) {
                let task = self.listen(*port).map_err(|error| Trouble::Listen(local_address(*port), error))?;
                listening.insert(*port, task);
            }
        }
        let (tailscaled, wanted) = (&self.gateway.tailscaled, serve_config(table));
        if tailscaled.serve_config().await? != wanted {
            tailscaled.set_serve_config(wanted).await?;
        }
        let intake = self.gateway.intake.get();
        let advertise_services = Vec::from_iter(table.head.service.clone().filter(|_| intake != Intake::Withdrawn));
        let wanted = Preferences { advertise_services, shields_up: intake != Intake::Open };
        if tailscaled.preferences().await? != wanted {
            tailscaled.set_preferences(&wanted).await?;
        }
        Ok(())
    }

    fn listen(&self, port: u16) -> std::io::Result<JoinHandle<()>> {
        let (socket, gateway) = (TcpSocket::new_v4()?, self.gateway.clone());
        socket.set_reuseaddr(true)?;
        socket.bind(local_address(port))?;
        let listener = socket.listen(4096)?;
        Ok(spawn_local(async move {
            loop {
                spawn_local(connection::serve(gateway.clone(), accept(&listener).await.0, port));
            }
        }))
    }
}
