# No tasks, extensions or migrations: the template must never need --trust.
_min_copier_version: "9.19.1"
_subdirectory: template

# The vendored code passes through Jinja, so the delimiters are ones that no source file holds.
_envops:
  variable_start_string: "{!="
  variable_end_string: "=!}"
  block_start_string: "{!%"
  block_end_string: "%!}"
  comment_start_string: "{!#"
  comment_end_string: "#!}"
  trim_blocks: true
  lstrip_blocks: true

_external_data:
  recorded: "{!= _copier_conf.answers_file =!}"
  # Copier takes no computed names here, so each row of clients.json repeats its settings path.
  claude: .claude/settings.json
  codex: .codex/hooks.json
  copilot: .github/hooks/throughline.json
  gemini: .gemini/settings.json
  cursor: .cursor/hooks.json

# What the user owns: seeded once, then never changed.
_skip_if_exists:
  - CURRENT_STATE.md
  - DECISIONS.md
  - REQUIREMENTS.md
  - FAILURE_REGISTRY.md
  - LESSONS.md
  - PROJECT_LOG.md
  - BUILD_TRACKER.md
  - FLOW.md
  - STATECHART.md
  # The vendored code is generated: an update replaces it and merges nothing. Copier consults this
  # list twice. While it renders, the code is not listed, so it is overwritten. When it then puts
  # the user's edits back, the code is listed, so it gets none. Its settings are the user's.
  - "{!% if _copier_phase != 'render' %!}**/.agents/throughline/**{!% endif %!}"
  - "!**/.agents/throughline/settings.json"

# An update also renders these entries against the previous template, so they import nothing.
_exclude:
  # An update deletes and patches by comparing two scratch renders, which start with no answers
  # file. Hiding the user's files from those two keeps the update off them.
  - |
    {!% set answers = (_copier_conf.dst_path ~ '/' ~ _copier_conf.answers_file) | replace('[', '[[]') %!}
    {!% if _copier_operation == 'update' and not answers | fileglob %!}
    CURRENT_STATE.md
    DECISIONS.md
    REQUIREMENTS.md
    FAILURE_REGISTRY.md
    LESSONS.md
    PROJECT_LOG.md
    BUILD_TRACKER.md
    FLOW.md
    STATECHART.md
    {!% for file in (client_files | default({})).settings %!}
    /{!= file =!}
    {!% endfor %!}
    {!% endif %!}
  - "{!= left_out =!}"

_message_after_copy: |
  {!% from 'partials/clients.jinja' import facts %!}
  {!% import 'partials/destination.jinja' as here with context %!}
  {!% set chosen = clients | map('extract', facts) | list %!}
  Throughline is installed. Commit it, then start {!= chosen | join(' or ', 'label') =!} at the project's root.
  {!% for client in chosen if client.asks_to_trust_hooks %!}
  {!= client.label =!} asks you to trust the folder and its hooks: accept both.
  {!% endfor %!}
  {!% if not merge_settings %!}
  The hooks are NOT registered yet, as the project has its own client settings.
  Run this command again with --overwrite: that keeps your entries and adds ours.
  {!% endif %!}
  To verify the set-up: python3 .agents/throughline check
  {!% if here.holds('package.json') or here.holds('*.toml') or here.holds('.pre-commit-config.yaml') %!}
  To keep the project's formatters and spell checkers off these files, run `throughline update` once.
  {!% endif %!}
  {!% if own_files | select('in', facts.values() | map(attribute='rulebook') | list) | list %!}
  To have the rules in your rulebooks enforced, ask your agent to {!= 'use the import-rules skill' if 'standard' in rendered else 'run `python3 .agents/throughline import rules` and record what it lists' =!}.
  {!% endif %!}

_message_before_copy: >-
  {!% import 'partials/destination.jinja' as here with context %!}
  {!%- if not (_copier_conf.overwrite or _copier_conf.defaults) and here.holds_client_settings() -%!}
  When Copier asks to overwrite your client settings, say yes: the new file keeps your entries.
  {!%- endif %!}

_message_after_update: |
  {!% if not merge_settings %!}
  Copier cannot read this project's client settings (tabs or comments?), so they are unchanged.
  `throughline update` can add hook entries there if `check` finds any missing.
  {!% endif %!}
  {!% if 'goal' in _copier_conf.data %!}
  The goal in {!= memory_dir =!}/CURRENT_STATE.md is unchanged, as that file is yours. Write it there, under "ROOT goal".
  {!% endif %!}
  {!% if 'record_layout' in _copier_conf.data %!}
  New records take the new layout. To move the others: python3 .agents/throughline layout
  {!% endif %!}

# Asked

project_name:
  type: str
  help: What is the project called?
  default: "{!= _copier_conf.dst_path | string | realpath | basename =!}"
  validator: >-
    {!% if not project_name.strip() or project_name.splitlines() | length > 1 %!}
    Give the project a name, on one line.
    {!% endif %!}

owner:
  type: str
  help: Who owns it? (may be empty)
  default: ""
  validator: >-
    {!% if owner.splitlines() | length > 1 %!}Give the owner on one line.{!% endif %!}

goal:
  type: str
  help: What is its goal, in one sentence? (if empty, the first session asks)
  default: ""
  validator: >-
    {!% if goal.splitlines() | length > 1 %!}Give the goal as one sentence, on one line.{!% endif %!}

agent:
  type: str
  ask: "{!= 'clients' not in _copier_conf.data =!}"
  help: Which coding agent works here?
  choices:
    Claude Code: claude
    Codex: codex
    Both: both
  default: claude

# Recorded unasked; change them with --data

# Copier recomputes a recorded answer that fails its validator. That is how this one follows `agent`.
clients:
  type: str
  ask: false
  multiselect: true
  help: Which clients get hooks?
  choices:
    Claude Code: claude
    Codex: codex
    Copilot CLI: copilot
    Gemini CLI: gemini
    OpenCode: opencode
    Cursor: cursor
  default: "{!% import 'partials/choice.jinja' as choice with context %!}{!= choice.with_agent | to_json =!}"
  validator: "{!% import 'partials/choice.jinja' as choice with context %!}{!= choice.problem() =!}"

memory_dir:
  type: str
  ask: false
  help: The folder that holds the memory
  default: "{!% import 'partials/destination.jinja' as here with context %!}{!= here.default_memory() =!}"
  validator: "{!% import 'partials/destination.jinja' as here with context %!}{!= here.memory_problem(memory_dir) =!}"

tier:
  type: str
  ask: false
  help: tiny starts with three memory files; the others appear on first use
  choices: [standard, tiny]
  default: standard

reminders:
  type: str
  ask: false
  help: always repeats the active rules with every prompt and edit
  choices: [smart, always]
  default: smart

enforcement:
  type: str
  ask: false
  help: What happens when the agent is about to break a rule
  choices: [block, warn, "off"]
  default: block

transcript:
  type: str
  ask: false
  help: private keeps your messages in a git-ignored file; off stores none
  choices: [private, "off"]
  default: private

record_layout:
  type: str
  ask: false
  help: files writes one file a record, which never conflicts in a pull request
  choices: [ledger, files]
  default: ledger

adr_folders:
  type: str
  ask: false
  help: Other folders of decision records to read in place, with commas between them
  default: ""

github_workflow:
  type: bool
  ask: false
  help: Check the memory and its rules on every pull request
  default: false

graphify:
  type: bool
  ask: false
  help: Tell the agent to ask Graphify's map where code lives
  default: false

created:
  type: str
  ask: false
  help: The day of the first copy
  default: "{!= '%Y-%m-%d' | strftime =!}"
  validator: >-
    {!% if not created | regex_search('^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$') %!}
    Write the date as YYYY-MM-DD.
    {!% endif %!}

# Bookkeeping. Copier recomputes a recorded answer that fails its validator, so the lists grow.

own_files:
  type: yaml
  ask: false
  help: Files that the project had before the template could render them; they are left alone
  default: >-
    {!% import 'partials/destination.jinja' as here with context %!}
    {!= (own_files | default([]) + here.newly_own() | from_json) | unique | list | to_json =!}
  validator: >-
    {!% import 'partials/destination.jinja' as here with context %!}
    {!= here.answers_problem() =!}
    {!% for name in here.newly_own() | from_json if name not in own_files %!}
    {!= name =!} is the project's own file and must be listed.
    {!% endfor %!}

rendered:
  type: yaml
  ask: false
  help: Every agent, client and tier chosen so far, so that a change only ever adds files
  default: >-
    {!% import 'partials/choice.jinja' as choice with context %!}
    {!= (rendered | default([]) + choice.words) | unique | list | to_json =!}
  validator: >-
    {!% import 'partials/choice.jinja' as choice with context %!}
    {!% if choice.words | reject('in', rendered) | list %!}List the clients and the tier.{!% endif %!}

# Always recorded as true. Where the settings cannot be read the validator raises, which stops a
# first copy, but makes an update fall back to the default and leave them alone.
merge_settings:
  type: bool
  ask: false
  help: Add the hook entries to client settings that the project already has
  default: >-
    {!% import 'partials/entries.jinja' as entries with context -%!}
    {!= merge_settings is undefined and not entries.would_prompt() =!}
  validator: >-
    {!% import 'partials/entries.jinja' as entries with context %!}
    {!% import 'partials/layout.jinja' as layout with context %!}
    {!% for name in layout.with_settings %!}{!% set _ = entries.merged(name) %!}{!% endfor %!}

# Computed

client_files:
  type: json
  when: false
  default: "{!% include 'partials/client_files.jinja' %!}"

left_out:
  type: str
  when: false
  default: "{!% include 'partials/left_out.jinja' %!}"

code_files:
  type: json
  when: false
  default: "{!% include 'partials/vendored.jinja' %!}"

# The installer sets this to [] and copies `code_files` itself, which is faster.
vendored:
  type: json
  when: false
  default: "{!= code_files | to_json =!}"
