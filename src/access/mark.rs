//! What `--fail-on` can refuse.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Mark {
    /// A new exposure, or one with a new backend, selector, tag, source or approval
    Open,
    /// Something new on the internet, or a new backend for what is there
    Public,
    /// A subnet route that no former one of its resource covers
    Route,
    /// A new exit node
    ExitNode,
    /// An exposure that goes
    Close,
    /// A Pod that restarts
    Restart,
    /// A device that is deleted
    DeviceRemoval,
    /// A finding against the tailnet policy
    Policy,
    /// A change that may bear on an exposure, and could not be read; each of the first five words fails on it too
    Unread,
}

impl Mark {
    pub fn word(self) -> &'static str {
        match self {
            Mark::Open => "open",
            Mark::Public => "public",
            Mark::Route => "route",
            Mark::ExitNode => "exit-node",
            Mark::Close => "close",
            Mark::Restart => "restart",
            Mark::DeviceRemoval => "device-removal",
            Mark::Policy => "policy",
            Mark::Unread => "unread",
        }
    }

    /// Whether an unread input could have earned this mark.
    pub fn may_be_hidden(self) -> bool {
        matches!(self, Mark::Open | Mark::Public | Mark::Route | Mark::ExitNode | Mark::Close)
    }

    /// A reviewer must see each thing that earns it, however long the plan.
    pub fn is_grave(self) -> bool {
        matches!(self, Mark::Public | Mark::Route | Mark::ExitNode | Mark::DeviceRemoval)
    }
}
