//! The settings of a route's filters.

use super::read::read;

read! {
    pub struct HeaderModifier {
        pub set: Vec<Header>,
        pub add: Vec<Header>,
        pub remove: Vec<String>,
    }

    pub struct Header {
        pub name: String,
        pub value: String,
    }

    pub struct Redirect {
        pub scheme: Option<String>,
        pub hostname: Option<String>,
        pub path: Option<PathModifier>,
        pub port: Option<u16>,
        pub status_code: Option<u16>,
    }

    pub struct Rewrite {
        pub hostname: Option<String>,
        pub path: Option<PathModifier>,
    }

    pub struct PathModifier {
        pub r#type: String,
        pub replace_full_path: String,
        pub replace_prefix_match: String,
    }

    pub struct Cors {
        pub allow_origins: Vec<String>,
        pub allow_credentials: bool,
        pub allow_methods: Vec<String>,
        pub allow_headers: Vec<String>,
        pub expose_headers: Vec<String>,
        pub max_age: Option<u32>,
    }
}
