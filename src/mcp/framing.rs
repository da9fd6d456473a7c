//! Stands between the standard streams and rmcp, for the parts of JSON-RPC that it leaves out: a line that is no JSON
//! gets an error, and a batch, which the protocol of March 2025 allows, gets a batch of answers.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};

/// rmcp's own limit for a message.
pub const LINE_BYTES: usize = 16 << 20;

/// Returns once the server has closed its end.
pub async fn relay(server: DuplexStream) -> io::Result<()> {
    let (from_server, mut to_server) = tokio::io::split(server);
    let (mut from_server, mut from_client) = (BufReader::new(from_server).lines(), BufReader::new(tokio::io::stdin()));
    let (mut to_client, mut batches) = (tokio::io::stdout(), Batches::default());
    let (mut line, mut is_open) = (Vec::new(), true);
    loop {
        let mut bounded = (&mut from_client).take((LINE_BYTES - line.len()) as u64);
        let answer = tokio::select! {
            read = bounded.read_until(b'\n', &mut line), if is_open => {
                is_open = read? > 0 || !line.is_empty();
                let (messages, refusal) = batches.receive(&std::mem::take(&mut line));
                send(&mut to_server, messages).await?;
                if !is_open {
                    to_server.shutdown().await?;
                }
                refusal
            }
            line = from_server.next_line() => match line? {
                Some(line) => batches.hold(serde_json::from_str(&line)?),
                None => return Ok(()),
            },
        };
        send(&mut to_client, answer.into_iter().chain(batches.complete())).await?;
    }
}

async fn send(to: &mut (impl AsyncWrite + Unpin), messages: impl IntoIterator<Item = Value>) -> io::Result<()> {
    for message in messages {
        to.write_all(format!("{message}\n").as_bytes()).await?;
        to.flush().await?;
    }
    Ok(())
}

#[derive(Default)]
struct Batches(Vec<Batch>);

#[derive(Default)]
struct Batch {
    /// The ids of its requests that have no answer yet.
    awaited: Vec<Value>,
    answers: Vec<Value>,
}

impl Batches {
    /// The messages that a line holds for the server, and the error to send back instead if it holds none.
    fn receive(&mut self, line: &[u8]) -> (Vec<Value>, Option<Value>) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let messages = match serde_json::from_slice(line) {
            _ if line.trim_ascii().is_empty() => Vec::new(),
            Ok(Value::Array(messages)) if !messages.is_empty() => self.open(messages),
            Ok(message) => vec![message],
            Err(_) => return (Vec::new(), Some(error(&Value::Null, ErrorCode::PARSE_ERROR, "Parse error"))),
        };
        // A cancelled request gets no answer.
        for cancelled in messages.iter().filter(|message| message["method"] == "notifications/cancelled") {
            self.0.iter_mut().for_each(|batch| batch.awaited.retain(|id| *id != cancelled["params"]["requestId"]));
        }
        (messages, None)
    }

    fn open(&mut self, messages: Vec<Value>) -> Vec<Value> {
        let (sound, unsound): (Vec<_>, Vec<_>) =
            messages.into_iter().partition(|message| ClientJsonRpcMessage::deserialize(message).is_ok());
        let requests = sound.iter().filter(|message| message["method"].is_string() && !message["id"].is_null());
        let refuse = |message: &Value| error(&message["id"], ErrorCode::INVALID_REQUEST, "Invalid request");
        self.0.push(Batch {
            awaited: requests.map(|request| request["id"].clone()).collect(),
            answers: unsound.iter().map(refuse).collect(),
        });
        sound
    }

    /// Keeps an answer that belongs to a batch, and gives any other message back.
    fn hold(&mut self, message: Value) -> Option<Value> {
        let awaits = |batch: &&mut Batch| message["method"].is_null() && batch.awaited.contains(&message["id"]);
        let Some(batch) = self.0.iter_mut().find(awaits) else { return Some(message) };
        batch.awaited.retain(|id| *id != message["id"]);
        batch.answers.push(message);
        None
    }

    fn complete(&mut self) -> Vec<Value> {
        let complete = self.0.extract_if(.., |batch| batch.awaited.is_empty());
        complete.filter(|batch| !batch.answers.is_empty()).map(|batch| batch.answers.into()).collect()
    }
}

fn error(id: &Value, code: ErrorCode, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
