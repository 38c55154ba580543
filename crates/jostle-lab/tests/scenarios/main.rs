//! Stories on the simulated network: who stands where, what happens, who must see whom by when.

mod borders;
mod field;
mod load;
mod messages;
mod open_cases;
mod stage;
mod story;
