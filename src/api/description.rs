//! The facts about a kind. Nothing here has a default, so a new kind must state every one.

pub struct Description {
    pub name: &'static str,
    pub api_version: &'static str,
    pub plural: &'static str,
    pub scope: Scope,
    pub listed: Listed,
    pub availability: Availability,
    pub usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Cluster,
    Namespaced,
}

/// Which objects of the kind are in the `World`.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Everywhere,
    /// Those in the operator's namespace.
    Locally,
    /// Those in the operator's namespace that have this label and value.
    LocallyWith(&'static str, &'static str),
    /// Those that a reconciler asks for.
    OnRequest,
    /// Those in each namespace that a reconciler asks for.
    ByNamespace,
    /// All, if `TSK8S_GATEWAY` is on.
    ForGateways,
    /// None. `plan` and `access` list them all, and keep them outside the `World`.
    ForReview,
    Never,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Availability {
    /// Every API server has the kind, so a 404 for its list comes from some proxy, and does not mean that it is absent.
    Always,
    /// A cluster may lack the kind. A list that fails holds up only the resources that depend on it.
    MayBeAbsent,
}

pub enum Usage {
    /// Users write it and tsk8s serves it.
    Parent(Parent),
    /// tsk8s makes it for a parent.
    Child,
    ParentAndChild(Parent),
    Other,
}

pub struct Parent {
    pub labels: LabelScheme,
    /// The `ts_proxy_type` label of its metrics Service, if it can have one.
    pub metrics_type: Option<&'static str>,
    pub tags: TagsField,
    /// The ProxyGroups that it can join.
    pub groups: &'static [Direction],
    /// Its children have owner references to it, which some clusters guard with a right of its own.
    pub owns_children: bool,
}

/// How children's labels name their parent. These are the official operator's, which selectors depend on.
#[derive(Clone, Copy, PartialEq)]
pub enum LabelScheme {
    /// `tailscale.com/parent-resource`, with this type.
    Tailscale(&'static str, NamespaceLabel),
    /// `app.kubernetes.io/instance`, with this application name.
    App(&'static str),
    /// It has no children, or they name it in `tsk8s/applied` alone.
    Unlabelled,
}

/// The value of `tailscale.com/parent-resource-ns`.
#[derive(Clone, Copy, PartialEq)]
pub enum NamespaceLabel {
    /// The parent's namespace, which is the empty text if it has none.
    Parents,
    Operators,
    Omitted,
}

/// Where the user chooses the tags of a parent's devices.
#[derive(Clone, Copy, PartialEq)]
pub enum TagsField {
    Spec,
    Annotation,
    NoDevices,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub fn word(self) -> &'static str {
        match self {
            Direction::Ingress => "ingress",
            Direction::Egress => "egress",
        }
    }
}
