//! Whether the replicas of a table hold the same parts, and what each is waiting for.

use cluster::{Change, ReplicaId};
use words::{code, count, listed};

use super::{Explanation, Fact, Fix, Inquiry, Kind, LISTED};

impl Inquiry<'_> {
    pub fn replicas(&self) -> Explanation {
        let names = |replica| self.table.replica(replica).active.iter().map(|part| &part.name);
        let agree = ReplicaId::ALL.into_iter().all(|replica| names(replica).eq(names(self.replica)));
        let lead = match agree {
            true => "All three replicas have the same parts, so a query reads the same rows on any of them.",
            false => "The replicas have different parts for now, so an answer may depend on which one is asked.",
        };
        let mut why = Explanation::new(format!("The replicas of {}", code(&self.id.name)), lead);
        why.say("Each works through one shared log at its own pace.");
        let paused: Vec<_> = ReplicaId::ALL.into_iter().filter(|&replica| self.world.is_paused(replica)).collect();
        let resume = paused.iter().map(|replica| format!("SIM RESUME REPLICA {}; ", replica.number()));
        if !agree {
            why.fixes.push(Fix::new("Let them catch up", resume.collect::<String>() + "SIM WAIT 10 SECOND"));
        }
        let each =
            format!("SELECT hostName(), count() FROM clusterAllReplicas('default', {}) GROUP BY 1 ORDER BY 1", self.id);
        why.fixes.push(Fix::new("Count the rows on each", each));
        why.show("Each replica", 0, ReplicaId::ALL.map(|replica| self.progress(replica)));

        let mismatches: Vec<_> =
            self.events().filter(|event| matches!(event.change, Change::Mismatched { .. })).collect();
        if !mismatches.is_empty() {
            why.say("Replicas have made different parts from one log entry, as they can when a mutation has a subquery \
                     or a random function. The first to finish wins: the others see that their checksums differ, and fetch its part.");
            let fact = |event: &&cluster::Event| self.making(event);
            why.show("Results thrown away", mismatches.len(), mismatches.iter().rev().take(LISTED).map(fact));
        }
        why
    }

    fn progress(&self, replica: ReplicaId) -> Fact {
        let state = self.table.replica(replica);
        let rows = count(state.active.iter().map(|part| part.rows()).sum(), "row");
        let mut text = format!("{rows} in {}", count(state.active.len(), "part"));
        if let Some(first) = state.queue.first() {
            text += &format!(
                "; has yet to do {}",
                listed(Vec::from_iter(state.queue.iter()).iter().map(|entry| code(entry.task.subject())))
            );
            text.extend(self.world.postpone_reason(self.table, replica, first).map(|reason| format!(", but {reason}")));
        } else if self.world.is_paused(replica) {
            text += "; paused";
        }
        let kind = if state.queue.is_empty() { Kind::Kept } else { Kind::Waiting };
        Fact::new(kind, format!("Replica {}", replica.number()), text)
    }
}
