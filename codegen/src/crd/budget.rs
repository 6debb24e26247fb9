//! Caps what one input may expand to. YAML aliases and OpenAPI references repeat a schema, so a few
//! lines could otherwise ask for more code than memory holds.

const STRUCTS: usize = 10_000;
const FIELDS: usize = 100_000;
const TEXT_BYTES: usize = 64 << 20;

pub(super) struct Budget {
    pub structs: Allowance,
    /// A known value counts as a field, since it becomes a constant.
    pub fields: Allowance,
    pub text: Allowance,
}

pub(super) struct Allowance {
    unit: &'static str,
    limit: usize,
    spent: usize,
}

impl Budget {
    /// The limits grow with the input, so that a large bundle that spells out its schemas passes.
    pub fn for_input(bytes: usize) -> Self {
        let allowance = |unit, limit| Allowance {
            unit,
            limit,
            spent: 0,
        };
        Self {
            structs: allowance("structs", STRUCTS + bytes / 16),
            fields: allowance("fields and known values", FIELDS + bytes / 16),
            text: allowance("bytes of names and descriptions", TEXT_BYTES + bytes * 4),
        }
    }
}

impl Allowance {
    pub fn spend(&mut self, amount: usize) -> Result<(), String> {
        self.spent = self.spent.saturating_add(amount);
        if self.spent <= self.limit {
            return Ok(());
        }
        Err(format!(
            "the schemas expand past the limit of {} {} for an input of this size; \
             look for aliases or references that repeat one another, or choose kinds with --only",
            self.limit, self.unit
        ))
    }
}
