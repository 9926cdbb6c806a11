//! Who sent a message, to whom, when and about what.

use mail_parser::{Addr, Address, Message};

use crate::block::Block;
use crate::document::Document;

/// Of each kind. A circular may list thousands.
const MOST_PEOPLE: usize = 100;

pub struct Headers<'a> {
    pub subject: String,
    /// On the sender's clock.
    day: Option<String>,
    time: String,
    people: [(&'static str, Vec<&'a Addr<'a>>); 4],
}

/// Any text with a colon in it parses as a header.
pub fn is_mail(message: &Message) -> bool {
    message.from().or(message.to()).is_some() || message.subject().is_some() || message.date().is_some()
}

impl<'a> Headers<'a> {
    pub fn of(message: &'a Message<'a>) -> Self {
        let people =
            |list: Option<&'a Address<'a>>| list.into_iter().flat_map(Address::iter).take(MOST_PEOPLE).collect();
        let received = || message.received()?.date();
        let sent = message.date().copied().or_else(received).filter(|sent| sent.is_valid());
        Self {
            subject: message.subject().filter(|subject| !subject.trim().is_empty()).unwrap_or("(no subject)").into(),
            day: sent.map(|sent| format!("{:04}-{:02}-{:02}", sent.year, sent.month, sent.day)),
            time: sent.map(|sent| format!("{:02}:{:02}", sent.hour, sent.minute)).unwrap_or_default(),
            people: [("From", message.from()), ("To", message.to()), ("Cc", message.cc()), ("Bcc", message.bcc())]
                .map(|(role, list)| (role, people(list))),
        }
    }

    /// What tells it from the others of a mailbox.
    pub fn dated_subject(&self) -> String {
        self.day.as_ref().map_or(self.subject.clone(), |day| format!("{day}: {}", self.subject))
    }

    /// A person is asked for by address, by name, or by both.
    pub fn offer(&self, document: &mut Document) {
        document.offer_title(&self.subject);
        document.offer_property("subject", &self.subject);
        document.offer_property("date", self.day.as_deref().unwrap_or_default());
        for (role, people) in &self.people {
            for person in people {
                let both = person.name().and(person.address()).map(|_| in_full(person));
                for value in [person.address(), person.name(), both.as_deref()].into_iter().flatten() {
                    document.offer_property(&role.to_lowercase(), value);
                }
            }
        }
    }

    pub fn as_block(&self) -> Block {
        let lists = self.people.iter().filter(|(_, people)| !people.is_empty()).map(|(role, people)| {
            format!("{role}: {}", people.iter().map(|person| in_full(person)).collect::<Vec<_>>().join(", "))
        });
        let date = self.day.iter().map(|day| format!("Date: {day} {}", self.time));
        Block::Paragraph(lists.chain(date).collect::<Vec<_>>().join("\n"))
    }
}

fn in_full(person: &Addr) -> String {
    match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    }
}
