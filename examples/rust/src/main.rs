//! Places the problem in a file, and prints the plan and its mean latency.

use edgedag_host::{Error, Problem, Settings, Source};

fn main() -> Result<(), Error> {
    let file = std::env::args_os().nth(1).ok_or_else(|| Error::new("usage: place PROBLEM"))?;
    let plan = Problem::read(&Source::open(file.as_ref())?)?.place(&Settings::default(), &())?;
    for (operator, nodes) in &plan.placement {
        println!("{operator} on {}", nodes.join(", "));
    }
    match plan.latency_ms {
        Some(latency) => println!("{:.1} ms", latency.mean),
        None => println!("it cannot keep up"),
    }
    Ok(())
}
