package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc/codes"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/worker"
)

const (
	dialTimeout = 5 * time.Second
	// workerPatience is how long a queue may be silent before the person is told.
	workerPatience = 10 * time.Second
)

// A Client submits runs to one queue of a Temporal server, follows them, or works on them.
type Client struct {
	// The two share a connection. The first sends large payloads as parcels, through the second.
	temporal, inline          client.Client
	address, namespace, queue string
}

// Dial connects to a server, and checks that it has the namespace.
func Dial(ctx context.Context, options client.Options, queue string) (*Client, error) {
	c := &Client{address: cmp.Or(options.HostPort, client.DefaultHostPort), namespace: cmp.Or(options.Namespace, client.DefaultNamespace), queue: queue}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	rideOutOutages(&options)
	var err error
	if c.inline, err = client.DialContext(ctx, options); err != nil {
		return nil, c.explain(err)
	}
	options.ExternalStorage = converter.ExternalStorage{Drivers: []converter.StorageDriver{&parcels{c.inline, queue}}, PayloadSizeThreshold: inlineBytes}
	if _, err = c.inline.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.namespace}); err == nil {
		c.temporal, err = client.NewClientFromExistingWithContext(ctx, c.inline, options)
	}
	if err != nil {
		c.inline.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

// Close ends the connection.
func (c *Client) Close() {
	c.temporal.Close()
	c.inline.Close()
}

// explain adds the fix to an error of the server.
func (c *Client) explain(err error) error {
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return fmt.Errorf("the server at %s has no namespace %q: name another with --namespace, or create it with `temporal operator namespace create --namespace NAME`", c.address, c.namespace)
	}
	switch codeOf(err) {
	case codes.Unavailable, codes.DeadlineExceeded:
		return fmt.Errorf("no Temporal server answers at %s: %w\nStart one with `temporal server start-dev`, or name yours with --address; it may also need --tls", c.address, err)
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("the server at %s refuses this client: %w\nCheck --namespace, and the API key or the TLS certificate", c.address, err)
	}
	return err
}

func codeOf(err error) codes.Code {
	if errors.Is(err, context.DeadlineExceeded) {
		return codes.DeadlineExceeded
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if code := serviceerror.ToStatus(err).Code(); code != codes.Unknown {
			return code
		}
	}
	return codes.Unknown
}

func (c *Client) noWorker() string {
	return fmt.Sprintf("no worker has answered on the queue %q for ten seconds: start one with `catena-cluster worker`, on the same server, namespace and queue", c.queue)
}

// A Submission is a run to start.
type Submission struct {
	Graph *chains.Graph
	// Input and Vars are as for [engine.Input].
	Input any
	Vars  map[string]any
	Model worker.ModelChoice
	// InFlight is how many items of a large map are under way at once. 0 is [DefaultInFlight].
	InFlight int
	// Budget replaces the limits that it sets in the chain's budget.
	Budget chains.Budget
	// Timeout limits the run by the wall clock.
	Timeout time.Duration
	// Origin is kept with the run, and changes nothing in it.
	Origin session.InputOrigin
}

// SecretGivenError refuses a value for a secret variable, which would be in the workflow's history.
func SecretGivenError(v chains.Var) error {
	return fmt.Errorf("%w: %q is secret, so on a cluster the workers supply it: set %s there, and start each with --secret %[3]s", chains.ErrVars, v.Name, v.SecretKey())
}

// about is what a listing knows of a run.
type about struct {
	Chain   string    `json:"chain"`
	Input   string    `json:"input"` // its start
	Started time.Time `json:"started"`
}

func (s Submission) encode(id string) (j job, input []byte, err error) {
	if err := cmp.Or(checkFolders(s.Graph), checkOutsideAgents(s.Graph)); err != nil {
		return j, nil, err
	}
	for _, v := range s.Graph.Vars {
		if v.Secret && s.Vars[v.Name] != nil && s.Vars[v.Name] != any(redact.Mark(v.SecretKey())) {
			return j, nil, SecretGivenError(v)
		}
	}
	if items, isList := s.Input.([]any); isList {
		if err := checkItems(items); err != nil {
			return j, nil, err
		}
	}
	j = job{
		Version: formatVersion, Run: id, Bundle: s.Graph.Bundle(), Model: s.Model, Started: time.Now(),
		InFlight: min(max(cmp.Or(s.InFlight, DefaultInFlight), 1), MaxInFlight), Timeout: s.Timeout,
		Limits: limits{Limit: s.Budget}, TellsPaid: true, Origin: s.Origin,
		Secrets: redact.Only(redact.Environment()...).Find([]any{s.Input, s.Vars, s.Graph.Bundle()}),
	}
	input, err = json.Marshal(runInput{engine.Value{Data: s.Input}, engine.Value{Data: s.Vars}})
	return j, input, err
}

// Submit starts a run. It needs no worker, and the run does not need this process.
func (c *Client) Submit(ctx context.Context, s Submission) (*Run, error) {
	j, input, err := s.encode(newRunID())
	if err != nil {
		return nil, err
	}
	const shown = 200
	if items, isList := s.Input.([]any); isList {
		s.Input = items[:min(len(items), shown)]
	}
	s.Input = redact.Value(redact.New(slices.Concat(j.Secrets, engine.SecretsOf(s.Graph, s.Vars))...), s.Input)
	run := &Run{ID: j.Run, client: c, about: about{s.Graph.Name(), fmt.Sprintf("%.*s", shown, chains.Text(s.Input)), j.Started}}
	return run, run.submit(ctx, j, input, nil)
}

func newRunID() string { return strings.ToLower(rand.Text()[:12]) }

func (r *Run) submit(ctx context.Context, j job, input []byte, past *memory) error {
	carried := len(input)
	if past != nil {
		carried += past.size()
	}
	_, err := r.client.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: r.ID, TaskQueue: r.client.queue, WorkflowTaskTimeout: taskTimeout(carried),
		Memo: map[string]any{aboutMemo: r.about},
	}, runWorkflow, j, input, past)
	return r.client.explain(err)
}

// query asks a workflow, which takes a worker.
func query[T any](ctx context.Context, c *Client, id, name string, args ...any) (answer T, _ error) {
	patient, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	value, err := c.temporal.QueryWorkflow(patient, id, "", name, args...)
	if err != nil {
		if reason := c.whyLeft(ctx, id); reason != "" {
			return answer, errors.New(reason)
		}
		return answer, c.explainSilence(err)
	}
	err = value.Get(&answer)
	return answer, err
}

// explainSilence is [Client.explain] for a request that the server passes to a worker.
func (c *Client) explainSilence(err error) error {
	_, notStarted := errors.AsType[*serviceerror.WorkflowNotReady](err)
	if code := codeOf(err); notStarted || code == codes.DeadlineExceeded || code == codes.FailedPrecondition {
		return errors.New(c.noWorker())
	}
	return c.explain(err)
}
