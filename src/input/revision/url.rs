//! The addresses of git repositories, which people spell in many ways.

/// A host and a path, without the scheme, user, port, letter case or `.git` of one spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RepositoryUrl(String);

impl RepositoryUrl {
    pub fn new(url: &str) -> RepositoryUrl {
        let url = url.trim().to_lowercase();
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
            None => url.split_once([':', '/']).unwrap_or((&url, "")),
        };
        let host = authority.rsplit('@').next().unwrap_or_default().split(':').next().unwrap_or_default();
        // Some services take SSH on a host of its own, and put a step of their own into the path of one protocol.
        let host = host.strip_prefix("ssh.").or(host.strip_prefix("www.")).unwrap_or(host);
        let steps = path.split('/').filter(|step| !matches!(*step, "" | "_git" | "v3" | "scm"));
        let path = Vec::from_iter(steps).join("/");
        RepositoryUrl(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(&path)))
    }
}

#[cfg(test)]
#[test]
fn each_spelling_of_an_address_is_the_same_repository() {
    let usual = RepositoryUrl::new("https://git.example.com/shop/deploy");
    for spelling in [
        "git@git.example.com:shop/deploy.git",
        "ssh://git@git.example.com:2222/Shop/Deploy.git/",
        "https://token:x@git.example.com/shop/_git/deploy",
        "git@ssh.git.example.com:v3/shop/deploy",
    ] {
        assert_eq!(RepositoryUrl::new(spelling), usual, "{spelling}");
    }
    assert_ne!(RepositoryUrl::new("https://git.example.com/shop/deploy-private"), usual);
}
