use super::common::api_struct;

api_struct! {
    /// A further tailnet, with credentials of its own, that other resources can name.
    #[schemars(extend("required" = ["credentials"]))]
    pub struct TailnetSpec {
        pub credentials: TailnetCredentials,
        /// The control server, for both login and API calls. Empty means Tailscale's.
        pub login_url: String,
    }

    #[schemars(extend("required" = ["secretName"]))]
    pub struct TailnetCredentials {
        /// A Secret in the operator's namespace with `client_id`, and `client_secret` or `audience`.
        pub secret_name: String,
    }
}
