//! Which of a token's claims say who its holder is, and where they may go.

use jostle_core::crypto::{MAX_ROLES_TEXT, MAX_USER_TEXT, User};
use serde_json::Value;

use crate::backbone::pattern;

#[derive(Debug, Clone)]
pub(super) struct ClaimNames {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) roles: String,
    /// Without one it is `space`, in which a star is only a star.
    pub(super) spaces: Option<String>,
    /// The patterns of the spaces that every valid token opens.
    pub(super) open_spaces: Vec<String>,
}

impl Default for ClaimNames {
    fn default() -> Self {
        Self {
            id: "sub".into(),
            name: "name".into(),
            roles: "role".into(),
            spaces: None,
            open_spaces: Vec::new(),
        }
    }
}

impl ClaimNames {
    /// Whom `claims` let into `space`, or else what is wrong with them, to follow "the token".
    pub(super) fn user(&self, claims: &Value, space: &str) -> Result<User, String> {
        let id = self.id(claims)?;
        self.check_space(claims, space)?;
        let roles = texts(claims, &self.roles)?;
        if roles.iter().map(|role| role.len() + 1).sum::<usize>() > MAX_ROLES_TEXT {
            return Err(format!(
                "has too many roles in `{}`: over {MAX_ROLES_TEXT} bytes, with one more for each",
                self.roles
            ));
        }
        // Users choose their names, and none should lock its owner out.
        let name = find(claims, &self.name).and_then(|name| as_text(name, &self.name).ok());
        let name = name.map(|name| name[..name.floor_char_boundary(MAX_USER_TEXT)].into());
        Ok(User { id, name, roles })
    }

    pub(super) fn id(&self, claims: &Value) -> Result<String, String> {
        match find(claims, &self.id).map(|id| as_text(id, &self.id)).transpose()? {
            Some(id) if id.len() > MAX_USER_TEXT => {
                Err(format!("has a `{}` of over {MAX_USER_TEXT} bytes", self.id))
            }
            id => id.filter(|id| !id.is_empty()).ok_or(format!("has no `{}`", self.id)),
        }
    }

    fn check_space(&self, claims: &Value, space: &str) -> Result<(), String> {
        if self.open_spaces.iter().any(|open| pattern::matches(open, space)) {
            return Ok(());
        }
        let claim = self.spaces.as_deref().unwrap_or("space");
        let opens = |named: &String| {
            if self.spaces.is_some() { pattern::matches(named, space) } else { named == space }
        };
        match texts(claims, claim)? {
            named if named.iter().any(opens) => Ok(()),
            named if named.is_empty() => {
                Err(format!("has no `{claim}`, and \"{space}\" is not open to all"))
            }
            _ => Err(format!("is for another space than \"{space}\"")),
        }
    }
}

/// The claim at `path`, in which a dot leads into an object. A name may hold dots too, as a URL does.
fn find<'a>(claims: &'a Value, path: &str) -> Option<&'a Value> {
    let within = |(dot, _)| find(claims.get(&path[..dot])?, &path[dot + 1..]);
    claims
        .get(path)
        .or_else(|| path.match_indices('.').find_map(within))
        .filter(|claim| !claim.is_null())
}

/// A claim that holds one text, or a list of them.
fn texts(claims: &Value, path: &str) -> Result<Vec<String>, String> {
    match find(claims, path) {
        Some(Value::Array(list)) => list.iter().map(|item| as_text(item, path)).collect(),
        one => one.into_iter().map(|claim| as_text(claim, path)).collect(),
    }
}

fn as_text(claim: &Value, path: &str) -> Result<String, String> {
    match claim {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) if !number.is_f64() => Ok(number.to_string()),
        _ => Err(format!("has a `{path}` that is neither a string nor an integer")),
    }
}
