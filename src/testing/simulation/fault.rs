//! The faults, and the names of the places where they strike.

use std::fmt;

/// What goes wrong at a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "`explanation` has them")]
pub enum Fault {
    Refused,
    AnswerLost,
    Crash,
    Overtaken,
    Stale,
    Relist,
}

/// A request or a step, named so that it is the same one in another run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// The `count`th request with this method and path. kube's order among requests is not fixed.
    #[allow(missing_docs)]
    Request {
        /// A watch has the method `WATCH`.
        method: String,
        path: String,
        count: usize,
    },
    /// The first step is 1.
    Step(usize),
}

impl Fault {
    /// In the order in which they are tried.
    pub const ALL: [Self; 6] = [
        Self::Refused,
        Self::AnswerLost,
        Self::Crash,
        Self::Overtaken,
        Self::Stale,
        Self::Relist,
    ];

    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::Refused => "the request got a 500, and had no effect",
            Self::AnswerLost => "the request had its effect, but the controller got a 504",
            Self::Crash => {
                "the request had its effect, and the controller was restarted before it saw the answer"
            }
            Self::Overtaken => "the test's next step happened just before the request",
            Self::Stale => {
                "from here the controller's watches delivered no events until it was idle, so its caches were out of date"
            }
            Self::Relist => {
                "from here the controller's watches delivered no events until it was idle, and then ended with a 410, so those events were lost"
            }
        }
    }

    /// As `only` takes it.
    pub(super) fn at(self, point: &Point) -> String {
        format!("{self} at {point}")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "refused",
            Self::AnswerLost => "answer lost",
            Self::Crash => "crash",
            Self::Overtaken => "overtaken",
            Self::Stale => "stale",
            Self::Relist => "relist",
        })
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request {
                method,
                path,
                count,
            } => write!(f, "{method} {path} #{count}"),
            Self::Step(number) => write!(f, "step {number}"),
        }
    }
}
