//! A job from end to end, with stand-ins for its boxes, the keep, the ledger and the stored answers.

use std::cell::Cell;
use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use config::{Config, MicroUsd};
use document::{Builder, Fault, Kind};
use ipc::job::{Code, Done, JobError};
use ipc::keep::Call;
use ipc::supervisor::BoxEnd;
use providers::Tokens;
use serde_json::{Value, json};

use crate::boxes::Errand;
use crate::boxes::{Boxes, Broken};
use crate::job::Job;
use crate::keep::{Answer, NoAnswer};
use crate::ledger::{Charge, Reservation};
use crate::memory::Recognitions;
use crate::memory::{self, IsCurrent, Key, Memory};
use crate::model::Model;
use crate::pacer::Report;
use crate::parts::{AskPart, Crew, Missing, Outcomes};
use crate::recognise::Progress;
use crate::{
    Blame, Break, Capability, Content, Context, Failed, Input, Keep, Ledger, Pacer, Reply, Session,
    Stop,
};
use ipc::reader::Outcome;
use std::sync::atomic::Ordering::Relaxed;

const CONFIG: &str = "default_model = 'm'
    [destinations.d]\nurl = 'https://api.example/v1'
    [models.m]\napi = 'openai'\ndestination = 'd'\nname = 'model-1'\nprice = { input = 1, output = 5 }";
const MIB: u64 = 1 << 20;

/// A model that answers with each of its statuses in turn, and then always with `reply`.
struct Provider {
    statuses: Mutex<Vec<u16>>,
    reply: Value,
    requests: Mutex<Vec<String>>,
}

impl Keep for Provider {
    fn call(&self, _: &Call, body: &[u8], _: Duration, _: &Stop) -> Result<Answer, NoAnswer> {
        self.requests.lock().unwrap().push(String::from_utf8_lossy(body).into());
        let choice =
            json!({"finish_reason": "stop", "message": {"content": self.reply.to_string()}});
        Ok(Answer {
            status: self.statuses.lock().unwrap().pop().unwrap_or(200),
            retry_after: None,
            should_retry: None,
            rate_limits: Vec::new(),
            body: Ok(json!({"choices": [choice]}).to_string().into()),
            redacted: false,
        })
    }
}

struct World {
    config: Config,
    provider: Provider,
    /// What each reader's box writes, or how it ends.
    reader: Result<Vec<u8>, BoxEnd>,
    reader_memory: u64,
    readers_run: AtomicUsize,
    last_answer: Mutex<Option<Key>>,
    progress: Progress,
    stored: Mutex<HashMap<Key, Done>>,
}

impl World {
    fn replying(reply: Value) -> Self {
        let mut builder = Builder::new(u64::MAX, false);
        builder.verbatim("Total: 12 EUR").unwrap();
        Self {
            config: Config::parse(CONFIG, "/project/sandcastle.toml".as_ref()).unwrap(),
            provider: Provider { statuses: Mutex::default(), reply, requests: Mutex::default() },
            reader: Ok(serde_json::to_vec(&Outcome::Read(builder.finish(Kind::Pdf))).unwrap()),
            reader_memory: 512 * MIB,
            readers_run: AtomicUsize::default(),
            last_answer: Mutex::default(),
            progress: Progress::default(),
            stored: Mutex::default(),
        }
    }

    /// One turn of a job that asks for a quote.
    fn extract(&self, input: &mut Input) -> Result<Done, Failed> {
        let quote = json!({"type": "string", "maxLength": 20, "x-sandcastle": "quote"});
        let schema =
            json!({"type": "object", "required": ["total"], "properties": {"total": quote}});
        let own = self.config.builtin("Find the total.".into(), schema);
        let (stop, asking) = (Stop::new().unwrap(), AtomicUsize::new(0));
        let job = Job {
            capability: &Capability::new(&self.config, "c", &own).unwrap(),
            model: Some(&Model::new("m", &self.config.models["m"])),
            boxes: self,
            keep: &self.provider,
            memory: self,
            context: Context { ledger: self, pacer: self, stop: &stop, abort: &stop },
            asking: &asking,
            has_asked: Cell::new(false),
        };
        let done = job.extract(input, self)?;
        self.stored
            .lock()
            .unwrap()
            .extend(self.last_answer.lock().unwrap().take().zip(Some(done.clone())));
        Ok(done)
    }

    fn requests(&self) -> usize {
        self.provider.requests.lock().unwrap().len()
    }
}

impl Boxes for World {
    fn start_program(&self, _: &Capability, _: u64) -> io::Result<Session> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn run_reader(&self, _: &Capability, _: Errand, _: &Stop) -> Result<Vec<u8>, Broken> {
        self.readers_run.fetch_add(1, Relaxed);
        self.reader.clone().map_err(|end| Break::Ended(end).into())
    }

    fn reader_memory(&self, _: &Capability) -> u64 {
        self.reader_memory
    }

    fn cpus(&self) -> usize {
        1
    }

    fn ocr_models(&self) -> Result<[&[u8]; 2], JobError> {
        Ok([&[]; 2])
    }

    fn progress(&self) -> &Progress {
        &self.progress
    }
}

impl Recognitions for World {
    fn recall_pages(&self, _: Key) -> String {
        String::new()
    }

    fn keep_pages(&self, _: Key, _: &str) {}
}

impl Memory for World {
    fn recall(&self, key: Key, _: IsCurrent) -> Option<Done> {
        self.stored.lock().unwrap().get(&key).cloned()
    }

    fn keeps_answers(&self) -> bool {
        true
    }

    fn remember(&self, answer: memory::Answer) {
        *self.last_answer.lock().unwrap() = Some(answer.key);
    }
}

/// These documents fit one request.
impl Crew for World {
    fn recall(&self, _: Key, _: Key, _: IsCurrent) -> Option<Reply> {
        None
    }

    fn ask_all(&self, _: Missing, _: AskPart) -> Result<Outcomes, JobError> {
        Err(crate::interrupted())
    }
}

impl Ledger for World {
    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Reservation, JobError> {
        Ok(Reservation { number: 1, model: model.into(), amount })
    }

    fn settle(&self, _: Reservation, _: Option<Charge>) -> Result<(), JobError> {
        Ok(())
    }
}

impl Pacer for World {
    fn wait_to_send(&self, _: Tokens, _: &Stop) -> bool {
        true
    }

    fn report(&self, _: Report) {}
}

fn text(text: &str) -> Input {
    Input::new(Content::Text(text.into()), None)
}

fn file() -> Input {
    Input::new(Content::Bytes(b"%PDF-".into()), None)
}

fn total() -> Value {
    json!({"total": "12 EUR"})
}

#[test]
fn a_string_gets_no_box_unless_it_hides_text() {
    let world = World::replying(total());
    assert_eq!(world.extract(&mut text("It is 12 EUR")).unwrap().result, total());
    assert_eq!(world.readers_run.load(Relaxed), 0);
    assert!(world.provider.requests.lock().unwrap()[0].contains("It is 12 EUR"));

    world.extract(&mut text("It is 12 EUR\u{e0041}")).unwrap();
    assert_eq!(world.readers_run.load(Relaxed), 1);
}

#[test]
fn a_result_says_how_its_document_was_read_and_where_its_quotes_stand() {
    let done = World::replying(total()).extract(&mut file()).unwrap();
    let expected = json!({
        "result": total(),
        "evidence": {"/total": {"start": 7, "end": 13}},
        "read": {"type": "pdf", "pages": 1, "hidden_chars": 0, "unread": []},
        "quotes": {"/total": {"start": 7, "end": 13, "page": 1}},
    });
    assert_eq!(json!(done), expected);
}

#[test]
fn a_document_is_read_once_however_often_its_provider_refuses() {
    let (world, mut input) = (World::replying(total()), file());
    world.provider.statuses.lock().unwrap().extend([429, 429]);
    for _ in 0..2 {
        assert_eq!(world.extract(&mut input).unwrap_err().blame, Blame::Model);
    }
    world.extract(&mut input).unwrap();
    assert_eq!((world.readers_run.load(Relaxed), world.requests()), (1, 3));
}

#[test]
fn the_same_text_gets_the_stored_result_and_its_own_reading() {
    let world = World::replying(total());
    let first = world.extract(&mut text("Total: 12 EUR")).unwrap();
    let second = world.extract(&mut file()).unwrap();
    assert_eq!((world.requests(), first.notes.reused, second.notes.reused), (1, false, true));
    assert_eq!((first.notes.read, second.notes.read.unwrap().kind), (None, Kind::Pdf));
    assert_eq!(first.notes.quotes, second.notes.quotes);
}

/// Promises M1 and M4.
#[test]
fn a_reply_that_does_not_fit_or_misquotes_fails_and_buys_no_request() {
    for reply in [json!({"total": 12}), json!({"total": "13 EUR"})] {
        let world = World::replying(reply);
        assert_eq!(world.extract(&mut file()).unwrap_err().error.code, Code::ReplyInvalid);
        assert_eq!((world.requests(), *world.last_answer.lock().unwrap()), (1, None));
    }
}

/// Promise D1.
#[test]
fn a_reader_that_gives_no_document_is_named_for_its_cause_and_nothing_is_asked() {
    let encrypted = serde_json::to_vec(&Outcome::Read(Err(Fault::Encrypted))).unwrap();
    for (reader, memory, code, cause) in [
        (Ok(encrypted), 512, Code::DocumentEncrypted, "password"),
        (Ok(b"{}".into()), 512, Code::DocumentDamaged, "damaged"),
        (Err(BoxEnd::Exited(139)), 512, Code::DocumentDamaged, "damaged"),
        (Err(BoxEnd::Exited(137)), 512, Code::BoxMemory, "was killed"),
        (Err(BoxEnd::OutOfMemory), 512, Code::BoxMemory, "its memory limit of 512"),
        (Err(BoxEnd::OutOfMemory), 240, Code::BoxMemory, "container leaves"),
    ] {
        let world = World { reader, reader_memory: memory * MIB, ..World::replying(total()) };
        let error = world.extract(&mut file()).unwrap_err().error;
        assert_eq!((error.code, world.requests()), (code, 0));
        assert!(error.message.contains(cause), "{}", error.message);
    }
}
