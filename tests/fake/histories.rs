//! Each recorded history replays with the real server's answers.

use std::path::Path;

use serde::Deserialize;

use crate::wire::{Conversation, Step, comparable, data, install, read_json, with_namespace};

async fn replay(file: &Path) -> Result<(), String> {
    let history = read_json(file);
    let cluster = with_namespace("test").await;
    if let Some(crd) = history["crd"].as_str() {
        install(&cluster, &read_json(&data("histories/crds").join(crd)));
    }
    let mut conversation = Conversation::new(cluster.client());
    for (index, recorded) in history["steps"].as_array().unwrap().iter().enumerate() {
        let step = Step::deserialize(recorded).unwrap();
        let code = u16::deserialize(&recorded["code"]).unwrap();
        let expected = comparable(code, recorded["response"].clone());
        let (found_code, found) = conversation.ask(&step).await;
        if (found_code, &found) != (code, &expected) {
            let file = file.display();
            return Err(format!(
                "{file}, step {index}: {step}\n  real: {code} {expected}\n  fake: {found_code} {found}"
            ));
        }
    }
    Ok(())
}

#[tokio::test]
async fn every_history_replays() {
    let mut files: Vec<_> = (data("histories").read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    assert!(files.len() > 100);
    let mut failures = Vec::new();
    for file in files {
        failures.extend(replay(&file).await.err());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
