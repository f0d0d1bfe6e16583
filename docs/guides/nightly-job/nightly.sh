#!/bin/sh
# Writes ~/digests/DATE.md. It prints only when it fails, so that cron sends mail only then.
set -eu
mkdir -p "$HOME/digests"
cd "$HOME/digests"

if digest=$(catena run --chain digest --policy readonly --var-file token="$HOME/.helpdesk-token" </dev/null 2>last.log); then
  printf '%s\n' "$digest" >"$(date +%F).md"
else
  code=$?
  tail last.log >&2
  exit "$code"
fi
