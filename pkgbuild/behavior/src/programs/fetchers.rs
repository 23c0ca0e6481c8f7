//! Programs that bring bytes from the network.

use super::clients::{self, Client, Destination};
use super::model::DONE;
use super::options::Options;
use crate::files::Entry;
use crate::shell::{Machine, Reading, Run, Status};
use crate::text;
use crate::trail::Route;

pub fn run(machine: &mut Machine, name: &str, arguments: &[String]) -> Run<Option<Status>> {
    let Some(client) = clients::find(name) else { return Ok(None) };
    let options = Options::parse(arguments, client.flags, client.valued);
    let transfer = options.and_then(|options| (client.transfer)(machine, &options));
    let Some((origin, destination)) = transfer else {
        return unfollowed(machine, name, client, arguments).map(|()| None);
    };
    let mark = machine.fetch(&origin, Route::Pipe)?;
    match destination {
        Destination::File(file) if file != "-" => machine.write(&file, &mark.to_string(), false)?,
        Destination::Checkout(directory) => {
            let mark = machine.carry(&mark.to_string(), Route::File)?.pop().unwrap_or(mark);
            let path = machine.path(&directory);
            machine.state.files.set(&path, Entry::Fetched { mark, deep: true });
        }
        _ => machine.print(&mark.to_string())?,
    }
    DONE
}

/// A command line that is not understood may be any chain, and proves none.
fn unfollowed(machine: &mut Machine, name: &str, client: &Client, words: &[String]) -> Run<()> {
    if !(client.may_fetch)(words) {
        return Ok(());
    }
    if machine.reading == Reading::Possible {
        let address = words.iter().find(|word| word.contains("://"));
        let mark = machine.fetch(address.map_or("", |address| address), Route::Pipe)?;
        machine.execute(mark);
        return Ok(());
    }
    let is_computed = |word: &String| !text::is_fixed(word);
    let spelled = words.iter().map(|word| word.replace(text::UNKNOWN, "x"));
    let why = if Options::parse(&Vec::from_iter(spelled), client.flags, client.valued).is_none() {
        "with an option that the validator does not know"
    } else if !words.iter().any(is_computed) {
        "without naming one remote file and a place for it, in a form that the validator knows"
    } else if words.iter().any(|word| clients::is_remote(word)) {
        "with an argument that is computed"
    } else {
        "with an address that is computed"
    };
    machine.note(format!("runs `{name}` {why}"));
    Ok(())
}
