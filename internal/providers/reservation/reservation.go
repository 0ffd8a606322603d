// Package reservation finds the On-Demand Capacity Reservations and Capacity Blocks that a class selects.
package reservation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Provider finds reservations.
type Provider struct {
	ec2 *ec2.Client
}

// New returns a Provider.
func New(clients *awsapi.Clients) *Provider { return &Provider{ec2: clients.EC2} }

// Find returns the reservations that match any term, that a node can use, and that are active or yet to start.
// They are sorted by ID.
func (p *Provider) Find(ctx context.Context, terms []v1beta1.CapacityReservationSelectorTerm) ([]v1beta1.CapacityReservation, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	// The terms are matched here: EC2 has no filter for IDs, and fails a list of IDs once one has been forgotten.
	pages := ec2.NewDescribeCapacityReservationsPaginator(p.ec2, &ec2.DescribeCapacityReservationsInput{
		Filters:    []ec2types.Filter{awsapi.Filter("state", "active", "scheduled", "pending", "payment-pending", "delayed")},
		MaxResults: aws.Int32(1000),
	})
	all, err := awsapi.Collect(ctx, pages, func(page *ec2.DescribeCapacityReservationsOutput) []ec2types.CapacityReservation {
		return page.CapacityReservations
	})
	if err != nil {
		return nil, fmt.Errorf("describing capacity reservations: %w", err)
	}
	var found []v1beta1.CapacityReservation
	for i := range all {
		r := &all[i]
		if usable(r) && slices.ContainsFunc(terms, func(term v1beta1.CapacityReservationSelectorTerm) bool { return matches(r, term) }) {
			found = append(found, convert(r))
		}
	}
	slices.SortFunc(found, func(a, b v1beta1.CapacityReservation) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

func usable(r *ec2types.CapacityReservation) bool {
	return r.InstancePlatform == ec2types.CapacityReservationInstancePlatformLinuxUnix &&
		r.Tenancy != ec2types.CapacityReservationTenancyDedicated && !aws.ToBool(r.Interruptible)
}

func matches(r *ec2types.CapacityReservation, term v1beta1.CapacityReservationSelectorTerm) bool {
	tags := awsapi.TagMap(r.Tags)
	for key, want := range term.Tags {
		if got, ok := tags[key]; !ok || want != "*" && got != want {
			return false
		}
	}
	return (term.ID == "" || term.ID == aws.ToString(r.CapacityReservationId)) &&
		(term.OwnerID == "" || term.OwnerID == aws.ToString(r.OwnerId))
}

func convert(r *ec2types.CapacityReservation) v1beta1.CapacityReservation {
	kind := v1beta1.ReservationDefault
	if r.ReservationType == ec2types.CapacityReservationTypeCapacityBlock {
		kind = v1beta1.ReservationCapacityBlock
	}
	_, group, _ := strings.Cut(aws.ToString(r.PlacementGroupArn), ":placement-group/")
	return v1beta1.CapacityReservation{
		ID: aws.ToString(r.CapacityReservationId), ReservationType: kind, State: string(r.State),
		InstanceType: aws.ToString(r.InstanceType), AvailabilityZone: aws.ToString(r.AvailabilityZone),
		TotalSlots: aws.ToInt32(r.TotalInstanceCount), FreeSlots: aws.ToInt32(r.AvailableInstanceCount),
		PlacementGroup: group, StartTime: stored(r.StartDate), EndTime: stored(r.EndDate),
	}
}

// stored drops what the API server would, so that an unchanged status compares equal.
func stored(t *time.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second)}
}
