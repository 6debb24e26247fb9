//! `allOf`, `anyOf`, `oneOf` and `not`.

use serde_json::Value;

use super::Schema;
use crate::testing::failure::{Cause, Result};
use crate::testing::json::{Place, items};

#[derive(Default)]
pub(super) struct Alternatives {
    all_of: Vec<Schema>,
    any_of: Vec<Schema>,
    one_of: Vec<Schema>,
    not: Option<Box<Schema>>,
}

impl Alternatives {
    pub fn read(&mut self, keyword: &str, value: &Value) {
        let list = || items(value).iter().map(Schema::parse).collect();
        match keyword {
            "allOf" => self.all_of = list(),
            "anyOf" => self.any_of = list(),
            "oneOf" => self.one_of = list(),
            "not" => self.not = Some(Box::new(Schema::parse(value))),
            _ => {}
        }
    }

    /// `faults_in` validates the value against one of the schemas.
    pub fn violations(
        &self,
        place: &Place<'_>,
        faults_in: &dyn Fn(&Schema) -> Result<Vec<Cause>>,
    ) -> Result<Vec<Cause>> {
        let each = |schemas: &[Schema]| schemas.iter().map(faults_in).collect::<Result<Vec<_>>>();
        let count_valid = |faults: &[Vec<Cause>]| faults.iter().filter(|of| of.is_empty()).count();
        let must =
            |what: &str| Cause::invalid("<nil>", "", format_args!("\"{place}\" must {what}"));
        let mut causes = Vec::new();

        // Where none fits, one is explained. The server takes the first too, unless another matches more.
        let faults = each(&self.any_of)?;
        if !faults.is_empty() && count_valid(&faults) == 0 {
            causes.push(must("validate at least one schema (anyOf)"));
            causes.extend(faults.into_iter().take(1).flatten());
        }
        let faults = each(&self.one_of)?;
        if !faults.is_empty() && count_valid(&faults) != 1 {
            causes.push(must("validate one and only one schema (oneOf)"));
            if count_valid(&faults) == 0 {
                causes.extend(faults.into_iter().take(1).flatten());
            }
        }
        let faults = each(&self.all_of)?;
        if count_valid(&faults) < faults.len() {
            causes.extend(faults.into_iter().flatten());
            causes.push(must("validate all the schemas (allOf)"));
        }
        if let Some(not) = &self.not
            && faults_in(not)?.is_empty()
        {
            causes.push(must("not validate the schema (not)"));
        }
        Ok(causes)
    }
}
