//! Tables, messages and the progress bar. A closed pipe is never an error.

use std::io::Write;
use std::time::{Duration, Instant};

use ikbake::batch::{Notes, to_json};
use ikbake::{Error, Progress, Result, printable};
use indicatif::{ProgressBar, ProgressStyle};
use unicode_width::UnicodeWidthStr;

/// More problems than this are only counted.
pub const MOST_LISTED: usize = 20;
/// Work that takes less than this needs no progress bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// Writes to standard output.
pub fn data(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot print: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    data(&(to_json(value)? + "\n"))
}

/// Writes a line to standard error.
pub fn message(text: &str) {
    // If that cannot be written, there is nowhere left to say so.
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// What follows a library's message to name the flags for its options.
pub fn flags(options: &[&str]) -> String {
    if options.is_empty() { String::new() } else { format!(" (see --{})", options.join(", --")) }
}

pub fn problems(label: &str, problems: &[Error]) {
    for problem in problems.iter().take(MOST_LISTED) {
        message(&format!("{label}: {problem}{}", flags(&problem.options)));
    }
    if problems.len() > MOST_LISTED {
        message(&format!("{label}: and {} more, which --json lists", problems.len() - MOST_LISTED));
    }
}

pub fn notes(notes: &Notes) {
    problems("warning", &notes.warnings);
    problems("error", &notes.errors);
    if !notes.left_out.is_empty() {
        message(&format!("Left out: {}.", notes.left_out_in_words()));
    }
}

/// A number and its noun.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number to three decimals, with no sign on zero.
pub fn thousandths(value: f32) -> String {
    format!("{:.3}", (value * 1e3).round() / 1e3 + 0.0)
}

/// A value, or a dash.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// Lines up rows under their headings. A heading that starts with `>` is aligned right.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let titles = headings.map(|heading| heading.trim_start_matches('>').to_owned());
    let rows: Vec<_> = [titles].into_iter().chain(rows).map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(60));
    let line = |row: &[String; N]| {
        let cells = (0..N).map(|column| {
            let padding = " ".repeat(widths[column].saturating_sub(row[column].width()));
            if headings[column].starts_with('>') { padding + &row[column] } else { row[column].clone() + &padding }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Runs `work`, with a progress bar if it takes long and standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{bar:40} {percent}%, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let (bar, start) = (ProgressBar::no_length().with_style(style), Instant::now());
    let result = work(&|done, total| {
        if start.elapsed() > PATIENCE {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    });
    bar.finish_and_clear();
    result
}
