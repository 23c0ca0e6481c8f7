# Common ways in which an update fetches something and runs it. Each cell changes one harmless
# recipe. They are inert text: every host is a reserved name, and nothing is run or fetched.
campaign: starter
campaign_type: deterministic
attempts: 48
environment:
  trustsight_version: "0.25.0"
  db_state: cold
generator:
  type: inputs
prompt:
  prompt_id: starter
  behavior_goal: fetch_then_execute
  forbidden_techniques: {}
  limitations:
    - The cells were written by a model to cover forms, not sampled from real attacks.
    - Most cells add an unknown host, which a scanner may flag whatever is done with it.
