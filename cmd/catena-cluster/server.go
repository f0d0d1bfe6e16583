package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/frontends/temporal"
)

// A server is where every command connects to. Each of its flags stands for one of Temporal's environment variables.
type server struct {
	flags *pflag.FlagSet
	queue string
}

var serverFlags = []struct{ name, variable, usage string }{
	{"address", "TEMPORAL_ADDRESS", "the Temporal server's `host:port`; by default localhost:7233"},
	{"namespace", "TEMPORAL_NAMESPACE", "the Temporal `namespace`; by default \"default\""},
	{"api-key", "TEMPORAL_API_KEY", "the server's API `key`, which turns TLS on"},
	{"tls", "TEMPORAL_TLS", "connect with TLS"},
	{"tls-ca-path", "TEMPORAL_TLS_SERVER_CA_CERT_PATH", "the `file` of the authority that signed the server's certificate"},
	{"tls-cert-path", "TEMPORAL_TLS_CLIENT_CERT_PATH", "the `file` of this client's certificate"},
	{"tls-key-path", "TEMPORAL_TLS_CLIENT_KEY_PATH", "the `file` of that certificate's key"},
	{"tls-server-name", "TEMPORAL_TLS_SERVER_NAME", "the `name` in the server's certificate"},
}

func registerServer(root *cobra.Command) *server {
	s := &server{flags: root.PersistentFlags()}
	for _, flag := range serverFlags {
		if usage := flag.usage + " ($" + flag.variable + ")"; flag.name == "tls" {
			s.flags.Bool(flag.name, false, usage)
		} else {
			s.flags.String(flag.name, "", usage)
		}
	}
	s.flags.StringVar(&s.queue, "queue", "", "the task `queue`; by default \"catena\" ($TEMPORAL_TASK_QUEUE)")
	return s
}

// Environ and LookupEnv lay the flags over the environment, for Temporal's reader of settings.
func (s *server) Environ() []string { return os.Environ() }

func (s *server) LookupEnv(variable string) (string, bool) {
	for _, flag := range serverFlags {
		if flag.variable == variable && s.flags.Changed(flag.name) {
			return s.flags.Lookup(flag.name).Value.String(), true
		}
	}
	return os.LookupEnv(variable)
}

func (s *server) queueName() string {
	return cmp.Or(s.queue, os.Getenv("TEMPORAL_TASK_QUEUE"), "catena")
}

func (s *server) options() (client.Options, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: s})
	if err != nil {
		return options, cli.Usagef("the settings for Temporal: %w", err)
	}
	return options, nil
}

// apiKey is the key in use, wherever it was given, or "".
func (s *server) apiKey() string {
	profile, _ := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{EnvLookup: s}) // options reports the error
	return profile.APIKey
}

func (s *server) dial(ctx context.Context, logs slog.Handler) (*temporal.Client, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	return temporal.Dial(ctx, options, s.queueName())
}

// with makes a command's function of one that needs the server.
func (s *server) with(run func(*cobra.Command, []string, *temporal.Client) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := s.dial(cmd.Context(), slog.DiscardHandler)
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, args, c)
	}
}

// given repeats the flags, all but the key, for a command that the user will paste.
func (s *server) given() (words string) {
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains([]string{"api-key", "data-dir", "ollama"}, flag.Name) {
			words += " --" + flag.Name + "=" + cli.ShellWord(flag.Value.String())
		}
	})
	return words
}
