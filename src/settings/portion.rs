//! A count, or a share of some total.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Portion {
    Count(usize),
    Percent(usize),
}

impl Portion {
    /// Rounded up, and never none.
    pub fn of(self, total: usize) -> usize {
        match self {
            Portion::Count(count) => count,
            Portion::Percent(percent) => (total * percent).div_ceil(100).max(1),
        }
    }

    pub fn is_everything(self) -> bool {
        self == Portion::Percent(100)
    }
}

impl FromStr for Portion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Portion, Self::Err> {
        match (text.strip_suffix('%').map(str::parse), text.parse()) {
            (Some(Ok(percent @ 1..=100)), _) => Ok(Portion::Percent(percent)),
            (None, Ok(count @ 1..)) => Ok(Portion::Count(count)),
            _ => Err("use a count from 1, or a share from 1% to 100%"),
        }
    }
}

#[cfg(test)]
#[test]
fn a_share_is_rounded_up_and_nothing_is_refused() {
    let of_ten = |text: &str| text.parse::<Portion>().ok().map(|portion| portion.of(10));
    assert_eq!(["25%", "1%", "100%", "4"].map(of_ten), [Some(3), Some(1), Some(10), Some(4)]);
    assert_eq!(["0", "0%", "101%", "-1", "2.5%", "%", "all"].map(of_ten), [None; 7]);
}
