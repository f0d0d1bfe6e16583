name: Review

# This trigger runs the workflow as your default branch has it, with your secrets, for forks too.
# So no step may check out, build or run the pull request's files.
on:
  pull_request_target:

permissions:
  contents: read

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      - name: Check out your own branch, for its rules
        uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Fetch the pull request's commits, and none of its files into the folder
        env:
          GH_TOKEN: ${{ github.token }}
        run: git -c credential.helper='!gh auth git-credential' fetch --no-recurse-submodules origin "$BASE" "$HEAD"

      - name: Install Catena
        env:
          URL: ${{ vars.CATENA_URL }}
          SHA256: ${{ vars.CATENA_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl -fsSL -o catena.tar.gz "$URL"
          echo "$SHA256  catena.tar.gz" | sha256sum --check
          tar -xzf catena.tar.gz --strip-components=1

      - name: Review
        env:
          MODEL: ${{ vars.CATENA_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          # An error may quote the diff or the model, so the runner takes no commands from the log meanwhile.
          pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
          echo "::stop-commands::$pause"
          status=0
          "$RUNNER_TEMP/catena" run --chain review --policy readonly --model "$MODEL" \
            --budget tokens=500000 \
            --var base="$BASE...$HEAD" \
            --var-file rules=.github/review-rules.txt \
            --var format=github --var fail=true \
            </dev/null 2>&1 >"$RUNNER_TEMP/annotations" || status=$?
          echo "::$pause::"
          cat "$RUNNER_TEMP/annotations"
          exit "$status"
