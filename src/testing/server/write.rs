//! A create, replace or patch, from end to end.

use serde_json::Value;

use super::body::{self, Verb};
use super::options::WriteOptions;
use super::propose::Write;
use super::route::Target;
use super::{Answer, Server, scale};
use crate::testing::Request;
use crate::testing::builtin::Decoded;
use crate::testing::catalog::SCALE;
use crate::testing::failure::Result;

impl Server {
    pub(super) fn write(&mut self, request: &Request, target: &Target) -> Result<Answer> {
        let verb = Verb::of(request, &target.resource)?;
        let options = WriteOptions::of(request, verb == Verb::Apply)?;
        let body = body::parse(request, options.on_unknown_field)?;
        self.write_body(target, verb, options, body)
    }

    pub(super) fn write_body(
        &mut self,
        target: &Target,
        verb: Verb,
        options: WriteOptions,
        body: Value,
    ) -> Result<Answer> {
        let resource = &*target.resource;
        let mut write = Write {
            target,
            resource: if target.scale().is_some() {
                &SCALE
            } else {
                resource
            },
            verb,
            options,
            now: self.now,
            warnings: Vec::new(),
            decoded: Decoded::default(),
        };
        let answer = match self.stored(target) {
            Some(stored) => {
                let live = resource.read(&stored)?;
                let new = match target.scale() {
                    Some(paths) => scale::propose(&mut write, paths, &live, body)?,
                    None => write.propose(Some(&live), body)?,
                };
                self.commit_update(&write, &stored, &live, new)?
            }
            // The status of a missing Service creates it, oddly.
            None if !(target.subresource.is_empty()
                || (target.subresource == "status" && resource.is("Service"))) =>
            {
                return Err(target.not_found());
            }
            None => {
                let new = write.propose(None, body)?;
                if verb == Verb::Replace && !resource.creates_on_replace() {
                    return Err(target.not_found());
                }
                self.commit_create(&write, new)?
            }
        };
        Ok(Answer {
            warnings: write.warnings,
            ..answer
        })
    }
}
