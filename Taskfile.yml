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

  lint:
    desc: Check formatting and run the linters
    cmds:
      - cmd: unformatted=$(gofmt -l .); test -z "$unformatted" || { echo "gofmt would change $unformatted"; exit 1; }
        silent: true
      - golangci-lint run

  bench:
    desc: Run the benchmarks
    cmds:
      - go test -p 1 -run '^$' -bench . -benchmem {{.CLI_ARGS}} ./...

  test:ollama:
    desc: Run Catena against a real Ollama server and a small model
    cmds:
      - bash .ci/ollama
