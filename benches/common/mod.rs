//! Measures commands side by side on a machine whose speed comes and goes.
//!
//! The commands take turns, and the mean of each counts. The fastest run would favour the shorter command, which more
//! often fits in a quiet spell.

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use wait4::Wait4;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TURNS: u32 = 9;
/// In its turn a command is repeated for at least this long.
const TURN: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub kibibytes: f64,
}

impl Cost {
    pub fn print_row(self, suite: &str, case: &str, tool: &str) {
        println!("{suite}\t{case}\t{tool}\t{:.6}\t{:.0}", self.seconds, self.kibibytes);
    }
}

/// The time and peak memory of the whole process.
pub fn run(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let used = command.spawn().map_err(|error| format!("{command:?}: {error}"))?.wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?}: {}", used.status).into());
    }
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), kibibytes: (used.rusage.maxrss / 1024) as f64 })
}

/// The mean time and the highest peak of memory, for each job.
pub fn in_turns<Job>(jobs: &mut [Job], measure: impl Fn(&mut Job) -> Result<Cost>) -> Result<Vec<Cost>> {
    let mut costs = vec![Cost::default(); jobs.len()];
    for _ in 0..TURNS {
        for (job, cost) in jobs.iter_mut().zip(&mut costs) {
            let (start, mut seconds, mut runs) = (Instant::now(), 0.0, 0);
            while start.elapsed() < TURN {
                let once = measure(job)?;
                (seconds, runs) = (seconds + once.seconds, runs + 1);
                cost.kibibytes = cost.kibibytes.max(once.kibibytes);
            }
            cost.seconds += seconds / f64::from(runs * TURNS);
        }
    }
    Ok(costs)
}
