version: "3"

tasks:
  build:
    desc: Build bin/catena
    cmds:
      - go build -trimpath -ldflags "-s -w" -o bin/catena{{exeExt}} ./cmd/catena

  dist:
    desc: Build archives for Linux, macOS and Windows in dist/; the last two are only compile-checked
    cmds:
      - bash .ci/dist

  test:
    desc: Run the tests, which need no model and no network
    cmds:
      - go test {{.CLI_ARGS}} ./...

  stress:
    desc: Run the fault tests at length, then the concurrent tests under the race detector, which needs cgo
    cmds:
      - CATENA_STRESS=1 go test -count 1 -timeout 30m -run Fault {{.CLI_ARGS}} ./cmd/catena ./engine/...
      - go test -race -count 1 -timeout 30m ./engine/... ./frontends/...
      - go test -race -count 1 -timeout 30m -run 'Editor|Fault|MCP|Served' ./cmd/catena

  lint:
    desc: Check formatting and run the linters
    cmds:
      - cmd: unformatted=$(gofmt -l .); test -z "$unformatted" || { echo "gofmt would change $unformatted"; exit 1; }
        silent: true
      - golangci-lint run
      - cd engine/bench && golangci-lint run

  bench:
    desc: Run every benchmark, one after the other; it takes some minutes and wants a quiet machine
    cmds:
      - task: bench:agents
      - task: bench:engine
      - task: bench:packages

  bench:agents:
    desc: Time Catena as an editor's agent, beside the floor and any PEERS="opencode qwen-code" on PATH
    platforms: [linux]
    deps: [build]
    dir: engine/bench
    cmds:
      - go run ./acpprobe bench catena catena-ollama {{.PEERS}}
        -bin {{printf "catena=%s/bin/catena" .ROOT_DIR | shellQuote}} -bin {{printf "catena-ollama=%s/bin/catena" .ROOT_DIR | shellQuote}}

  bench:engine:
    desc: Time a step beside eino and SQLite, growth at ten times the size, and search beside ripgrep
    dir: engine/bench
    cmds:
      - go test -run '^$' -bench . {{.CLI_ARGS}} .

  bench:quality:
    desc: Score chains on real small models, with the labelled data in DATA=FOLDER; JOBS="classify intents slots bugs" picks some
    platforms: [linux]
    deps: [build]
    requires: { vars: [DATA] }
    cmds:
      - bash engine/bench/quality/run {{shellQuote .DATA}} {{.JOBS}}

  bench:packages:
    desc: Run the packages' own benchmarks
    cmds:
      - go test -p 1 -run '^$' -bench . -benchmem {{.CLI_ARGS}} ./...

  fuzz:
    desc: Run each fuzz target for two minutes, or as long as TIME=10s says
    cmds:
      - |
        go list ./... | while read -r package; do
          for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz' || true); do
            go test -run '^$' -fuzz "^$target\$" -fuzztime {{.TIME | default "2m"}} -fuzzminimizetime 10x "$package" || exit 1
          done
        done

  test:cluster:
    desc: Test catena-cluster at full size against a real Temporal server, and time one worker against three
    env:
      CATENA_TEST_TEMPORAL: { sh: bash .ci/temporal }
    cmds:
      - CATENA_STRESS=1 go test -count 1 -timeout 45m -v {{.CLI_ARGS}} ./cmd/catena-cluster
      - go test -run '^$' -bench . ./cmd/catena-cluster

  test:ollama:
    desc: Run Catena against a real Ollama server and a small model
    cmds:
      - bash .ci/ollama

  test:servers:
    desc: Run the agent on a real llama-server and Ollama, through each protocol
    cmds:
      - bash .ci/servers
