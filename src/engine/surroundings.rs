//! Lists what only a review reads.

use super::Live;
use crate::access::Surroundings;
use crate::api::names::label;
use crate::api::{Kind, Object};
use crate::api_error::ApiError;
use crate::text::listed;
use crate::world::{ReadGap, Source};
use futures::future::join_all;

/// This controller's slices follow a selector, so they add nothing to what the workloads show.
const SLICE_CONTROLLER: &str = "endpointslice-controller.k8s.io";

/// Also returns what could not be listed.
pub async fn read(live: &Live) -> (Surroundings, Vec<ReadGap>) {
    let (mut surroundings, mut gaps, mut forbidden) = (Surroundings::default(), Vec::new(), Vec::new());
    let lists = join_all(Kind::listed_by_a_review().map(async |kind| (kind, list(live, kind).await))).await;
    for (kind, list) in lists {
        match list {
            Ok(objects) => surroundings.add_live(kind, objects),
            Err(error) if error.is(403) => forbidden.push(kind.plural()),
            Err(error) => gaps.push(ReadGap::failed(format!("cannot list {}: {error}", kind.plural()))),
        }
    }
    if !forbidden.is_empty() {
        gaps.push(ReadGap::unchecked(format!(
            "what lies behind an exposure, as this account may not list {}; the role of `tsk8s manifests --mode ci` allows it",
            listed(forbidden)
        )));
    }
    (surroundings, gaps)
}

/// In the newest version that the cluster serves. Empty if it serves none.
async fn list(live: &Live, kind: Kind) -> Result<Vec<Object>, ApiError> {
    let mut source = Source::all(kind);
    if kind == Kind::BackendSlice {
        source.selector = format!("{}!={SLICE_CONTROLLER}", label::SLICE_MANAGER);
    }
    for api_version in [kind.api_version()].iter().chain(kind.older_api_versions()) {
        match live.cluster.list(&Source { api_version, ..source.clone() }, Surroundings::trimmed).await {
            Ok(Some(list)) => return Ok(list.objects),
            Ok(None) => {}
            // Our roles name only the current API group of a kind, so a refusal for its former group is expected.
            Err(error) if error.is(403) && !api_version.starts_with(kind.group()) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Vec::new())
}
