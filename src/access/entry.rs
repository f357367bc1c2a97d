//! An exposure with who can reach it, and the words for both.

use super::behind::Backend;
use super::origin::Origin;
use crate::api::Kind;
use crate::policy::{Answer, Reach};
use crate::reconcilers::exposures::exposure::{Exposure, Port, Way};
use crate::text::listed;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Entry {
    pub exposure: Exposure,
    /// `None` without a policy.
    pub reach: Option<Rc<Reach>>,
    /// For an API server proxy that impersonates: the sources that a grant gives Kubernetes groups.
    pub acts_as: Option<Rc<Reach>>,
    /// For a guarded route: the sources that have its capability. `None` without a policy.
    pub granted: Option<Rc<Reach>>,
    /// Sorted. Empty for the commands that write, which do not read backends.
    pub backends: Rc<[Backend]>,
    /// For each `--from`.
    pub from: BTreeMap<String, Answer>,
    /// The tailnet's MagicDNS domain, if it is known.
    pub domain: Option<Rc<str>>,
    /// Whether the policy auto-approves this route, exit node or Service host. `Yes` if it needs no approval.
    pub approval: Answer,
    /// Whether the policy lets the proxy use Funnel. `Yes` if the exposure is not public.
    pub funnel: Answer,
    /// The namespace rule that its resource breaks.
    pub forbidden_by: Option<Box<str>>,
    /// Only in a plan of files.
    pub origin: Option<Rc<Origin>>,
}

impl Entry {
    /// False if `--from` names only those who cannot reach it.
    pub fn is_asked_about(&self) -> bool {
        self.from.is_empty() || self.from.values().any(|answer| *answer != Answer::No)
    }

    /// See [`Origin::place`].
    pub fn cluster_words(&self) -> Option<String> {
        self.origin.as_ref()?.place()
    }

    pub fn source(&self) -> Option<&str> {
        self.origin.as_ref()?.source.as_deref()
    }

    /// What a peer or a Pod connects to.
    pub fn what(&self) -> String {
        let Exposure { way, name, port, path, to, .. } = &self.exposure;
        let port_text = if *port == Port::Any { String::new() } else { format!(" {port}") };
        match way {
            Way::Web => {
                let domain = self.domain.as_ref().filter(|_| !name.contains('.'));
                let host = format!(
                    "{}{}",
                    name.trim_start_matches("svc:"),
                    domain.map(|it| format!(".{it}")).unwrap_or_default()
                );
                let path = path.as_deref().unwrap_or_default();
                match *port {
                    Port::HTTP => format!("http://{host}{path}"),
                    Port::Tcp(number) if number != 443 => format!("{host}:{number}{path}"),
                    _ => format!("https://{host}{path}"),
                }
            }
            Way::Service => format!("{name} {}", if *port == Port::Any { "all ports" } else { port_text.trim() }),
            Way::Route => format!("route {}", to.name.as_deref().unwrap_or_default()),
            Way::ExitNode => format!("exit node {name}"),
            Way::AppConnector => format!("app connector {name}"),
            Way::Egress | Way::KubeApi | Way::Recorder | Way::Relay => format!("{} {name}{port_text}", way.word()),
        }
    }

    /// Where it leads. For a route this is its router, since the first column shows the subnet.
    pub fn destination(&self) -> String {
        match (self.exposure.way, &self.exposure.to.name) {
            (Way::Route, _) => self.exposure.name.clone(),
            (_, name) => name.as_deref().unwrap_or_default().replace("Service/", ""),
        }
    }

    /// Remarks that apply to this exposure alone, with "PUBLIC" first.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.exposure.is_public.then(|| "PUBLIC on the internet".to_owned()));
        remarks.extend(self.forbidden_by.as_ref().map(|rule| format!("FORBIDDEN by {rule}")));
        remarks.extend((self.approval == Answer::No).then(|| "needs an admin's approval".to_owned()));
        remarks.extend(self.exposure.to.outside.as_ref().map(|name| format!("leaves its namespace, for {name}")));
        let redirections = Vec::from_iter(self.backends.iter().filter(|it| matches!(it, Backend::Redirection(_))));
        remarks.extend((!redirections.is_empty()).then(|| format!("redirected by {}", listed(redirections))));
        let conditions = self.exposure.through.as_ref().map(|it| &it.conditions).filter(|it| !it.is_empty());
        remarks.extend(conditions.map(|conditions| format!("only with {}", listed(conditions))));
        remarks
    }

    /// Who can reach it. Unless it is guarded, that is the same for all that is behind one port.
    pub fn who(&self, most_sources: usize) -> Vec<String> {
        let exposure = &self.exposure;
        let mut remarks = Vec::from_iter(self.from.iter().map(|(who, answer)| format!("{who}: {}", answer.word())));
        match &self.reach {
            Some(reach) if reach.admissions.is_empty() && exposure.is_public => {}
            Some(reach) if exposure.way == Way::Egress && reach.admissions.is_empty() => {
                remarks.push("nobody: no rule lets it out".into())
            }
            Some(reach) if exposure.way == Way::Egress => {
                remarks.push(format!("allowed for {}", reach.words(most_sources)))
            }
            Some(reach) => remarks.push(match &self.granted {
                Some(granted) if granted.admissions.is_empty() => "nobody: no grant gives its capability".into(),
                Some(granted) => format!("{}, if among {}", granted.words(most_sources), reach.words(most_sources)),
                None => reach.words(most_sources),
            }),
            None => {}
        }
        remarks.extend(self.acts_as.iter().filter(|it| !it.admissions.is_empty()).map(|it| it.words(most_sources)));
        remarks
    }

    /// Such as "through net/traefik", or "through Connector/lan at 10.0.0.9".
    pub fn through(&self) -> Option<String> {
        let through = self.exposure.through.as_ref()?;
        let front = &through.front;
        let name =
            if front.kind == Kind::Service { format!("{}/{}", front.namespace, front.name) } else { front.to_string() };
        let addresses = listed(&through.addresses);
        let at = if addresses.is_empty() || addresses == self.exposure.name {
            String::new()
        } else {
            format!(" at {addresses}")
        };
        Some(format!("through {name}{at}"))
    }

    pub fn tailnet(&self) -> Option<String> {
        crate::text::unless_blank(&self.exposure.tailnet).map(|name| format!("on Tailnet {name}"))
    }

    /// Everything about the exposure that an approval covers. It leaves out line numbers.
    pub(super) fn fingerprint(&self) -> serde_json::Value {
        let Exposure { resource, way, name, port, path, to, tailnet, tags, is_public, .. } = &self.exposure;
        let (resource, port) = (resource.to_string(), port.to_string());
        let own = serde_json::json!([
            resource,
            way.word(),
            name,
            port,
            path,
            to.name,
            to.selector,
            to.target_port,
            tailnet,
            tags,
            is_public
        ]);
        // Without files nothing else can change, and the digest must equal the one that `reconcile` computes.
        let mut all = vec![own];
        let Some(origin) = &self.origin else {
            let ours = self.exposure.through.iter().filter(|through| through.is_ours);
            all.extend(ours.map(|through| serde_json::json!([through.front.to_string(), through.conditions])));
            return all.into();
        };
        all.extend(
            origin.place().into_iter().chain(self.through()).chain(self.remarks_beyond_public()).map(Into::into),
        );
        all.extend(self.backends.iter().map(|backend| backend.to_string().into()));
        all.extend(self.reach.iter().chain(&self.acts_as).chain(&self.granted).map(|reach| reach.digest().into()));
        all.extend(self.reach.iter().map(|_| format!("{:?} {:?}", self.approval, self.funnel).into()));
        all.into()
    }

    fn remarks_beyond_public(&self) -> impl Iterator<Item = String> {
        self.remarks().into_iter().skip(usize::from(self.exposure.is_public))
    }
}
