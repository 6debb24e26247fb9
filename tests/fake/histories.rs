//! Each recorded history replays with the real server's answers.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::difference::Difference;
use crate::random::Dice;
use crate::wire::{Answer, Conversation, Step, data, install, read_json, with_namespace};

fn files(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = data(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    assert!(files.len() > 60);
    files.sort();
    files
}

async fn start(history: &Value) -> Conversation {
    let cluster = with_namespace("test").await;
    if let Some(crd) = history["crd"].as_str() {
        install(&cluster, &read_json(&data("histories/crds").join(crd)));
    }
    Conversation::new(cluster.client())
}

async fn replay(file: &Path) -> Result<(), String> {
    let history = read_json(file);
    let mut conversation = start(&history).await;
    for (index, recorded) in history["steps"].as_array().unwrap().iter().enumerate() {
        let step = Step::deserialize(recorded).unwrap();
        let code = u16::deserialize(&recorded["code"]).unwrap();
        let real = Answer {
            code,
            body: recorded["response"].clone(),
        };
        let fake = conversation.answer(&step).await;
        if fake.comparable() != real.comparable() {
            let difference = Difference { step, real, fake };
            return Err(format!("{}, step {index}: {difference}", file.display()));
        }
    }
    Ok(())
}

async fn replay_all(folder: &str) {
    let mut failures = Vec::new();
    for file in files(folder) {
        failures.extend(replay(&file).await.err());
    }
    assert!(
        failures.is_empty(),
        "{}\n\n{} differ",
        failures.join("\n\n"),
        failures.len()
    );
}

#[tokio::test]
async fn every_history_replays() {
    replay_all("histories").await;
}

#[tokio::test]
async fn every_history_of_a_built_in_kind_replays() {
    replay_all("builtin").await;
}

/// Replaces one value, at any depth.
fn damage(json: &mut Value, dice: &mut Dice) {
    let mut children: Vec<_> = match json {
        Value::Object(entries) => entries.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && !dice.one_in(8) {
        return damage(children.swap_remove(dice.below(children.len())), dice);
    }
    let deep = (0..dice.pick(&[110, 125])).fold(json!(1), |inner, _| json!({"k": inner}));
    *json = dice.pick(&[
        json!(null),
        json!(""),
        json!(-1.5),
        json!(u64::MAX),
        json!([null]),
        json!([{}]),
        json!({"": []}),
        deep,
    ]);
}

#[tokio::test]
async fn a_damaged_request_gets_a_status_and_leaves_the_object_readable() {
    let mut dice = Dice {
        state: 0,
        makes_mistakes: true,
    };
    let files = [files("histories"), files("builtin")].concat();
    for file in files.into_iter().step_by(3) {
        let history = read_json(&file);
        let mut conversation = start(&history).await;
        for recorded in history["steps"].as_array().unwrap() {
            let step = Step::deserialize(recorded).unwrap();
            let mut damaged = step.clone();
            damage(&mut damaged.body, &mut dice);
            let (code, answer) = damaged.send(&conversation.client).await;
            assert!(code < 300 || answer["code"] == code, "{damaged}: {answer}");
            let path = step.path.split('?').next().unwrap();
            let (code, answer) = Step::get(path).send(&conversation.client).await;
            assert!(
                matches!(code, 200 | 404) && answer.is_object(),
                "after {damaged}: {answer}"
            );
            conversation.ask(&step).await;
        }
    }
}
