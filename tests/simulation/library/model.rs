//! What the library promises, stated on plain JSON. It uses none of the library's code.

use std::collections::{BTreeMap, HashMap, HashSet};

use kube_apply::testing::__simulation::{Change, Exchange};
use serde_json::Value;

use super::actors::spelled;
use super::world::{FINALIZER, Slot, Sort, World, get};

type Verdict = Result<(), String>;

pub struct Model<'a> {
    world: &'a World,
    /// By name, which no two kinds share.
    objects: BTreeMap<String, Value>,
    /// By uid, what each parent wants, or wanted last.
    wanted: HashMap<String, Value>,
    /// By replica and uid, what a parent wanted when that replica last asked the server.
    last_read: HashMap<(String, String), Value>,
    /// The uids of the objects that the library has made or taken, while they have its label.
    applied: HashSet<String>,
    /// The uids of the objects in which others have set a value that the library sets too.
    contested: HashSet<String>,
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    get(object, pointer).as_str().unwrap_or_default()
}

fn uid(object: &Value) -> &str {
    text(object, "/metadata/uid")
}

fn controller(object: &Value) -> Option<&str> {
    let references = get(object, "/metadata/ownerReferences").as_array()?;
    let reference = references.iter().find(|it| it["controller"] == true)?;
    reference["uid"].as_str()
}

fn require(holds: bool, otherwise: &str) -> Verdict {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

impl<'a> Model<'a> {
    pub fn new(world: &'a World) -> Self {
        Self {
            world,
            objects: BTreeMap::new(),
            wanted: HashMap::new(),
            last_read: HashMap::new(),
            applied: HashSet::new(),
            contested: HashSet::new(),
        }
    }

    /// Takes note of anybody's change.
    pub fn follow(&mut self, change: &Change) {
        let [old, new] = change.contents();
        let name = text(new.or(old).unwrap(), "/metadata/name").to_owned();
        let Some(new) = new.filter(|new| new["kind"] != "CustomResourceDefinition") else {
            self.objects.remove(&name);
            return;
        };
        let uid = uid(new).to_owned();
        if new["kind"] == "App" {
            self.wanted.insert(uid, new["spec"]["children"].clone());
        } else if let Some(slot) = self.world.slots.get(&name) {
            if new["metadata"]["labels"].is_null() {
                self.applied.remove(&uid);
            }
            let value = text(new, &slot.sort.value());
            if !self.may_replace(value, *slot) {
                self.contested.insert(uid);
            }
        }
        self.objects.insert(name, new.clone());
    }

    fn may_replace(&self, value: &str, slot: Slot) -> bool {
        let is_anothers = value == spelled("other") || (value == spelled("old") && !slot.migrate);
        !is_anothers || self.world.force || slot.exclusive
    }

    /// Judges a request of the library. Any change but the first is the garbage collector's.
    pub fn judge(&mut self, exchange: &Exchange<'_>) -> Verdict {
        let path = exchange.request.uri().path();
        let is_read = exchange.request.method() == "GET" && exchange.code == 200;
        if is_read && path.contains("/default/apps/") {
            let mut parent: Value = serde_json::from_slice(exchange.answer).unwrap();
            let key = (exchange.agent.to_owned(), uid(&parent).to_owned());
            self.last_read
                .insert(key, parent["spec"]["children"].take());
        }
        if let Some(change) = exchange.changes.first() {
            self.judge_write(change, exchange.agent)?;
        }
        exchange.changes.iter().for_each(|it| self.follow(it));
        Ok(())
    }

    fn judge_write(&mut self, change: &Change, replica: &str) -> Verdict {
        let [old, new] = change.contents();
        let object = new.or(old).unwrap();
        let name = text(object, "/metadata/name");
        let slot = self.world.slots.get(name).copied();
        match (old, new, slot) {
            (Some(old), _, Some(slot)) if change.is_deletion() => {
                self.judge_delete(old, slot, replica)
            }
            _ if change.is_deletion() => Err("it deleted an object that is no child".to_owned()),
            (old, Some(new), Some(slot)) => {
                if !new["metadata"]["labels"].is_null() {
                    self.applied.insert(uid(new).to_owned());
                }
                old.map_or(Ok(()), |old| self.judge_update([old, new], change, slot))
            }
            (Some(old), Some(new), None) if name == "ledger" => judge_ledger(old, new),
            (Some(old), Some(new), None) if new["kind"] == "App" => {
                require(old["spec"] == new["spec"], "it changed a parent's spec")
            }
            _ => Err("it wrote an object that is no child".to_owned()),
        }
    }

    fn judge_delete(&self, child: &Value, slot: Slot, replica: &str) -> Verdict {
        let may_take = |parent: &&String| match controller(child) {
            Some(owner) => owner == *parent,
            None => slot.adopt,
        };
        let name = text(child, "/metadata/name");
        let mut numbers = Vec::new();
        for parent in self.wanted.keys().filter(may_take) {
            let read = self.last_read.get(&(replica.to_owned(), parent.clone()));
            let specs = read.into_iter().chain([&self.wanted[parent]]);
            numbers.extend(specs.map(|children| children[name].as_i64()));
        }
        require(!numbers.is_empty(), "no parent controls it")?;
        require(slot.sort != Sort::Claim, "it deleted a claim")?;
        if numbers.contains(&None)
            && controller(child).is_some()
            && self.applied.contains(uid(child))
        {
            return Ok(());
        }
        let is_other =
            |number: &i64| text(child, &slot.sort.value()) != slot.sort.spell(*number as i32);
        require(
            slot.recreate && numbers.iter().flatten().any(is_other),
            "it deleted a child that was wanted as it was, or that it had not applied",
        )?;
        let map = get(child, slot.sort.map());
        require(
            map["other"].is_null() && (map["old"].is_null() || slot.migrate),
            "a recreate lost another manager's field",
        )
    }

    fn judge_update(&self, [old, new]: [&Value; 2], change: &Change, slot: Slot) -> Verdict {
        let mut as_old = new.clone();
        as_old["metadata"]["resourceVersion"] = old["metadata"]["resourceVersion"].clone();
        match controller(old) {
            // A migration that fails gives the fields back, whoever has the object by then.
            _ if (slot.migrate || slot.exclusive) && as_old == *old => {}
            None => require(slot.adopt, "it wrote an object that it may not adopt")?,
            Some(owner) => require(
                self.wanted.contains_key(owner) && controller(new) == Some(owner),
                "it wrote an object of another controller",
            )?,
        }
        let sort = slot.sort;
        let is_kept =
            |pointer: &str| get(old, pointer).is_null() || get(old, pointer) == get(new, pointer);
        for (manager, may_go) in [
            ("other", slot.exclusive),
            ("old", slot.exclusive || slot.migrate),
        ] {
            let pointer = format!("{}/{manager}", sort.map());
            if may_go || get(old, &pointer).is_null() {
                continue;
            }
            require(is_kept(&pointer), "another manager's field was lost")?;
            let whole = change.whole();
            let mut entries = whole["metadata"]["managedFields"]
                .as_array()
                .into_iter()
                .flatten();
            let key = format!("\"f:{manager}\"");
            require(
                entries.any(|it| {
                    it["manager"] == manager && it["fieldsV1"].to_string().contains(&key)
                }),
                "another manager no longer owns its field",
            )?;
        }
        let is_held = |object: &Value| {
            get(object, "/metadata/finalizers")
                .to_string()
                .contains(FINALIZER)
        };
        require(
            is_held(new) || !is_held(old),
            "another manager's finalizer was lost",
        )?;
        require(
            is_kept(&sort.value())
                || (!slot.if_absent && self.may_replace(text(old, &sort.value()), slot)),
            "it changed a value that was made once, or that is another manager's",
        )?;
        require(
            !slot.initially || is_kept(&sort.start()),
            "it changed a starting value",
        )
    }

    /// Once faults have stopped and all is idle.
    pub fn check_end(&self) -> Verdict {
        for parent in self.objects.values().filter(|it| it["kind"] == "App") {
            let name = text(parent, "/metadata/name");
            let mut is_ready = Some(true);
            for child in self.world.slots_of(name) {
                let ready = self.check_child(parent, child);
                match ready.map_err(|why| format!("at the end, {child} of {name} {why}"))? {
                    Some(true) => {}
                    Some(false) => is_ready = Some(false),
                    None => is_ready = is_ready.filter(|is_ready| !is_ready),
                }
            }
            let reported = parent["status"]["ready"].as_bool();
            if is_ready.is_some() && reported != is_ready {
                return Err(format!(
                    "at the end, {name} reports the readiness {reported:?}"
                ));
            }
        }
        Ok(())
    }

    /// Whether the child lets its parent be ready. `None` where a conflict may stand.
    fn check_child(&self, parent: &Value, name: &str) -> Result<Option<bool>, String> {
        let (slot, child) = (self.world.slots[name], self.objects.get(name));
        let is_ours = child.is_some_and(|child| controller(child) == Some(uid(parent)));
        let Some(number) = parent["spec"]["children"][name].as_i64() else {
            let is_left = is_ours && child.is_some_and(|child| self.applied.contains(uid(child)));
            return require(!is_left || slot.sort == Sort::Claim, "was not pruned")
                .map(|()| Some(true));
        };
        let child = child.ok_or("is missing")?;
        if !is_ours && (controller(child).is_some() || !slot.adopt) {
            return Ok(Some(false));
        }
        let map = get(child, slot.sort.map());
        let is_right =
            slot.if_absent || text(child, &slot.sort.value()) == slot.sort.spell(number as i32);
        let has_others = !map["other"].is_null() || (!map["old"].is_null() && !slot.migrate);
        let is_stuck = match slot.sort {
            Sort::Claim => true,
            Sort::Frozen => !slot.recreate || has_others,
            _ => false,
        };
        if !is_right && is_stuck {
            return Ok(Some(false));
        }
        if self.contested.contains(uid(child)) && !slot.if_absent {
            return Ok(None);
        }
        require(
            is_ours && self.applied.contains(uid(child)),
            "lacks its marks",
        )?;
        require(is_right, "has the wrong value")?;
        require(
            !slot.exclusive || !has_others,
            "has a field that is not ours",
        )?;
        require(
            !slot.migrate || slot.if_absent || map["old"].is_null(),
            "was not migrated",
        )?;
        Ok(Some(true))
    }
}

fn judge_ledger(old: &Value, new: &Value) -> Verdict {
    let [old, new] = [old, new].map(|ledger| text(ledger, "/data/log"));
    let tokens = Vec::from_iter(new.split_whitespace());
    require(new.starts_with(old), "an edit undid an earlier one")?;
    require(
        HashSet::<&&str>::from_iter(&tokens).len() == tokens.len(),
        "an edit landed twice",
    )
}
