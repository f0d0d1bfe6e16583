package temporal

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
)

const (
	// inlineBytes is the largest payload that goes into a history.
	inlineBytes = 32 << 10
	// parcelBytes is below the size that a server warns of.
	parcelBytes   = 480 << 10
	parcelsAtOnce = 8
	parcelCheck   = 24 * time.Hour
)

// parcels keeps large payloads in Temporal itself, so that a cluster needs no
// other store. Each is compressed and cut up, and each piece is the input of a
// workflow that does nothing but stay open for as long as its run does.
type parcels struct {
	temporal client.Client // one that sends all payloads inline
	queue    string
}

func (*parcels) Name() string { return "catena.parcels" }
func (*parcels) Type() string { return "catena.parcels" }

func (p *parcels) Store(ctx converter.StorageDriverStoreContext, payloads []*common.Payload) ([]converter.StorageDriverClaim, error) {
	owner, ok := ctx.Target.(converter.StorageDriverWorkflowInfo)
	if !ok || owner.WorkflowID == "" {
		return nil, errors.New("a large payload belongs to no run")
	}
	claims := make([]converter.StorageDriverClaim, len(payloads))
	for i, payload := range payloads {
		err := ctx.GetLimiter().Permit(ctx.Context, payload, func() (err error) {
			claims[i].ClaimData, err = p.store(ctx.Context, runOf(owner.WorkflowID), payload)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("store a large payload: %w", err)
		}
	}
	return claims, nil
}

func (p *parcels) store(ctx context.Context, run string, payload *common.Payload) (claim map[string]string, _ error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(payload)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, err = packer.Write(data)
	if err = errors.Join(err, packer.Close()); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(packed.Bytes())
	digest, pieces := hex.EncodeToString(sum[:16]), slices.Collect(slices.Chunk(packed.Bytes(), parcelBytes))
	err = inParallel(ctx, len(pieces), func(ctx context.Context, n int) error {
		// It is no error if the same parcel is there already.
		options := client.StartWorkflowOptions{ID: parcelID(run, digest, n), TaskQueue: p.queue, StartDelay: parcelCheck}
		_, err := p.temporal.ExecuteWorkflow(ctx, options, parcelWorkflow, pieces[n])
		return err
	})
	return map[string]string{"run": run, "digest": digest, "parcels": strconv.Itoa(len(pieces))}, err
}

func (p *parcels) Retrieve(ctx converter.StorageDriverRetrieveContext, claims []converter.StorageDriverClaim) ([]*common.Payload, error) {
	payloads := make([]*common.Payload, len(claims))
	for i, claim := range claims {
		payloads[i] = &common.Payload{}
		if err := ctx.GetLimiter().Permit(ctx.Context, claim, func() error { return p.retrieve(ctx.Context, claim.ClaimData, payloads[i]) }); err != nil {
			return nil, fmt.Errorf("fetch a large payload of run %s: %w", claim.ClaimData["run"], err)
		}
	}
	return payloads, nil
}

func (p *parcels) retrieve(ctx context.Context, claim map[string]string, payload *common.Payload) error {
	count, err := strconv.ParseUint(claim["parcels"], 10, 16)
	if err != nil {
		return err
	}
	pieces := make([]io.Reader, count)
	err = inParallel(ctx, len(pieces), func(ctx context.Context, n int) error {
		events := p.temporal.GetWorkflowHistory(ctx, parcelID(claim["run"], claim["digest"], n), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		if !events.HasNext() {
			return errors.New("a parcel is empty")
		}
		first, err := events.Next()
		if err != nil {
			return err
		}
		var piece []byte
		err = converter.GetDefaultDataConverter().FromPayloads(first.GetWorkflowExecutionStartedEventAttributes().GetInput(), &piece)
		pieces[n] = bytes.NewReader(piece)
		return err
	})
	if err != nil {
		return err
	}
	unpacker, err := gzip.NewReader(io.MultiReader(pieces...))
	if err != nil {
		return err
	}
	data, err := io.ReadAll(unpacker)
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, payload)
}

func inParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parcelsAtOnce)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// holdParcel is a parcel's workflow. It ends after its run, so the server keeps it for longer.
func holdParcel(ctx workflow.Context) error {
	info := workflow.GetInfo(ctx)
	ctx = workflow.WithActivityOptions(ctx, activityOptions(info.TaskQueueName, 0))
	for {
		var open bool
		if err := workflow.ExecuteActivity(ctx, isOpenActivity, runOf(info.WorkflowExecution.ID)).Get(ctx, &open); err != nil || !open {
			return err
		}
		if err := workflow.Sleep(ctx, parcelCheck); err != nil {
			return err
		}
	}
}
