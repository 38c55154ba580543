//! Stories on the simulated network: who stands where, what happens, who must see whom by when.

mod borders;
mod browsers;
mod carriers;
mod congestion;
mod federation;
mod field;
mod hostile;
mod lines;
mod load;
mod logins;
mod messages;
mod moderation;
mod motions;
mod open_cases;
mod reaching;
mod stage;
mod story;
mod streaming;
mod tampering;
