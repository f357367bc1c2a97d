//! Stops a resource that never converges.
//!
//! Many batches in a row do not prove that. A Gateway has more to write for as long as routes keep coming, and a ProxyGroup
//! for as long as its members are being set up. So a resource is stopped only once it has also gone on with no news.

use crate::api::Key;
use std::collections::HashMap;

/// No chain of dependencies needs nearly so many batches in a row.
pub const MOST_BATCHES: usize = 50;
/// Enough to act on any one piece of news.
const BATCHES_AFTER_NEWS: usize = 5;

#[derive(Default)]
pub struct Streaks {
    streaks: HashMap<Key, Streak>,
    /// Goes up with each piece of news: an edit by somebody else, or a resource's batch.
    news: u64,
    /// The batches of each resource since the last full pass. Only its first ones are news, so that two resources which
    /// keep changing each other are stopped too.
    totals: HashMap<Key, usize>,
}

/// What a resource has written since it last had nothing to write.
#[derive(Default)]
struct Streak {
    batches: usize,
    batches_after_news: usize,
    /// The value of `Streaks::news` after its last batch.
    news_seen: u64,
    conflicts: u32,
}

impl Streaks {
    pub fn note_edit(&mut self) {
        self.news += 1;
    }

    pub fn note_batch(&mut self, key: &Key) {
        let streak = self.streaks.entry(key.clone()).or_default();
        if streak.news_seen != self.news {
            streak.batches_after_news = 0;
        }
        streak.batches += 1;
        streak.batches_after_news += 1;

        let total = self.totals.entry(key.clone()).or_default();
        *total += 1;
        if *total <= MOST_BATCHES {
            self.news += 1;
        }
        streak.news_seen = self.news;
    }

    /// Returns how many conflicts the streak has had.
    pub fn note_conflict(&mut self, key: &Key) -> u32 {
        let streak = self.streaks.entry(key.clone()).or_default();
        streak.conflicts += 1;
        streak.conflicts
    }

    /// The resource has nothing to write.
    pub fn end(&mut self, key: &Key) {
        self.streaks.remove(key);
    }

    pub fn is_stopped(&self, key: &Key) -> bool {
        self.streaks.get(key).is_some_and(|streak| {
            streak.batches >= MOST_BATCHES
                && streak.batches_after_news >= BATCHES_AFTER_NEWS
                && streak.news_seen == self.news
        })
    }

    /// Lets resources that did not converge try again.
    pub fn begin_full_pass(&mut self) {
        self.streaks.retain(|_, streak| streak.batches < MOST_BATCHES);
        self.totals.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Kind;

    fn service(number: usize) -> Key {
        Kind::Service.key("shop", &format!("s{number}"))
    }

    /// How many more batches a resource gets, if it never has enough. `between` happens after each.
    fn batches_until_stopped(streaks: &mut Streaks, mut between: impl FnMut(&mut Streaks, usize)) -> usize {
        let (group, mut batches) = (Kind::ProxyGroup.key("", "group"), 0);
        while !streaks.is_stopped(&group) && batches < 1000 {
            streaks.note_batch(&group);
            batches += 1;
            between(streaks, batches);
        }
        batches
    }

    #[test]
    fn a_resource_that_goes_on_by_itself_is_stopped_until_an_edit_or_a_full_pass() {
        let mut streaks = Streaks::default();
        assert_eq!(batches_until_stopped(&mut streaks, |_, _| {}), 50);
        streaks.note_edit();
        assert_eq!(batches_until_stopped(&mut streaks, |_, _| {}), 5);
        streaks.begin_full_pass();
        assert_eq!(batches_until_stopped(&mut streaks, |_, _| {}), 50);
    }

    #[test]
    fn a_group_goes_on_for_as_long_as_its_members_are_being_set_up() {
        let set_up_a_member = |streaks: &mut Streaks, number| {
            if number <= 300 {
                streaks.note_batch(&service(number));
            }
        };
        assert_eq!(batches_until_stopped(&mut Streaks::default(), set_up_a_member), 305);
    }

    #[test]
    fn two_resources_cannot_keep_each_other_going() {
        let follow = |streaks: &mut Streaks, _| {
            streaks.note_batch(&service(0));
            streaks.end(&service(0));
        };
        assert_eq!(batches_until_stopped(&mut Streaks::default(), follow), 55);
    }
}
