//! `ikbake completions` and `ikbake man`, both made from the definitions of the options.

use clap::CommandFactory;
use clap_mangen::Man;
use ikbake::{Error, Result};

use super::{Arguments, Status, print};

/// Print a script that lets a shell complete ikbake's options
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read it
    shell: clap_complete::Shell,
}

pub fn completions(arguments: Completions) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Arguments::command(), "ikbake", &mut script);
    print::data(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
}

pub fn man() -> Result<Status> {
    print::data(&page().map_err(|cause| Error::new(cause.to_string()))?).map(|()| Status::Done)
}

/// One page, with a section for each subcommand.
fn page() -> std::io::Result<String> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (whole, mut page) = (Man::new(command.clone()), Vec::new());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_extra_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH DESCRIPTION");
    for subcommand in command.get_subcommands() {
        let (own, mut part) = (Man::new(subcommand.clone()), Vec::new());
        own.render_description_section(&mut part)?;
        own.render_synopsis_section(&mut part)?;
        own.render_options_section(&mut part)?;
        page += &format!(".SH \"IKBAKE {}\"\n", subcommand.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&part).replace(".SH ", ".SS ");
    }
    Ok(page)
}
