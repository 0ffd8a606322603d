package awsapi

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"golang.org/x/time/rate"
)

const (
	// headroom is the share of EC2's buckets that Weft uses. Requests do not arrive as evenly as they leave.
	headroom = 0.95
	// instanceBurst is the size of both instance buckets. It has no headroom, since one request may take it all.
	instanceBurst = 1000
)

// requestLimit returns the size and the refill a second of an EC2 action's bucket, as AWS documents them.
func requestLimit(action string) (burst, refill float64) {
	switch {
	case action == "RunInstances":
		return 5, 2
	case action == "TerminateInstances":
		return 100, 5
	case strings.HasPrefix(action, "Describe"):
		return 100, 20
	default:
		return 50, 5
	}
}

// pacer mirrors EC2's token buckets: one of requests for each action, and two of instances.
type pacer struct {
	launches, terminations *instanceBucket

	mu       sync.Mutex
	requests map[string]*rate.Limiter
}

func newPacer() *pacer {
	return &pacer{
		launches:     newInstanceBucket(2 * headroom),
		terminations: newInstanceBucket(20 * headroom),
		requests:     map[string]*rate.Limiter{},
	}
}

func (p *pacer) wait(ctx context.Context, service, action string) error {
	if service != "ec2" {
		return nil
	}
	p.mu.Lock()
	limiter := p.requests[action]
	if limiter == nil {
		burst, refill := requestLimit(action)
		limiter = rate.NewLimiter(rate.Limit(refill*headroom), int(burst*headroom))
		p.requests[action] = limiter
	}
	p.mu.Unlock()
	if err := limiter.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for EC2's request bucket: %w", err)
	}
	return nil
}

// instanceBucket returns the bucket that an SDK input draws on, if any, and how many instances it asks for.
func (p *pacer) instanceBucket(input any) (*instanceBucket, int) {
	switch in := input.(type) {
	case *ec2.CreateFleetInput:
		if in.TargetCapacitySpecification != nil && !aws.ToBool(in.DryRun) {
			return p.launches, min(int(aws.ToInt32(in.TargetCapacitySpecification.TotalTargetCapacity)), instanceBurst)
		}
	case *ec2.TerminateInstancesInput:
		return p.terminations, min(len(in.InstanceIds), instanceBurst)
	}
	return nil, 0
}

// instancesAffected counts the instances that an SDK output launched or terminated.
func instancesAffected(output any) int {
	count := 0
	switch out := output.(type) {
	case *ec2.CreateFleetOutput:
		for _, group := range out.Instances {
			count += len(group.InstanceIds)
		}
	case *ec2.TerminateInstancesOutput:
		count = len(out.TerminatingInstances)
	}
	return count
}

// instanceBucket differs from rate.Limiter in two ways. Tokens can be given back, so a gang that one zone refuses
// tries the next at once. And a waiter reserves nothing, so a large launch does not hold up small ones.
type instanceBucket struct {
	refill float64

	mu     sync.Mutex
	tokens float64
	asOf   time.Time
	// returned is closed, and replaced, when tokens are given back.
	returned chan struct{}
}

func newInstanceBucket(refill float64) *instanceBucket {
	return &instanceBucket{refill: refill, tokens: instanceBurst, asOf: time.Now(), returned: make(chan struct{})}
}

func (b *instanceBucket) take(ctx context.Context, count int) error {
	for {
		short, returned := b.tryTake(float64(count))
		if short <= 0 {
			return nil
		}
		select {
		case <-time.After(time.Duration(short/b.refill*float64(time.Second)) + time.Millisecond):
		case <-returned:
		case <-ctx.Done():
			return fmt.Errorf("waiting for EC2's bucket to hold %d instances: %w", count, ctx.Err())
		}
	}
}

func (b *instanceBucket) tryTake(count float64) (short float64, returned <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.tokens = min(b.tokens+now.Sub(b.asOf).Seconds()*b.refill, instanceBurst)
	b.asOf = now
	if short = count - b.tokens; short <= 0 {
		b.tokens -= count
	}
	return short, b.returned
}

func (b *instanceBucket) giveBack(count int) {
	if count <= 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tokens += float64(count)
	close(b.returned)
	b.returned = make(chan struct{})
}
