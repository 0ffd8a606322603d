package launchtemplate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// baseTTL only frees memory: a version's data never changes.
const baseTTL = time.Hour

// Resolve finds the version of a user's template that a reference means now.
func (p *Provider) Resolve(ctx context.Context, ref v1beta1.LaunchTemplateReference) (*v1beta1.ResolvedLaunchTemplate, error) {
	resolved, _, err := p.readBase(ctx, ref)
	return resolved, err
}

// Base returns the data of a version of a user's template, or nil for nil. The data is shared: do not change it.
func (p *Provider) Base(ctx context.Context, resolved *v1beta1.ResolvedLaunchTemplate) (*ec2types.ResponseLaunchTemplateData, error) {
	if resolved == nil {
		return nil, nil
	}
	if data, ok := p.bases.Get(baseKey(resolved)); ok {
		return data.(*ec2types.ResponseLaunchTemplateData), nil
	}
	_, data, err := p.readBase(ctx, v1beta1.LaunchTemplateReference{ID: resolved.ID, Version: strconv.FormatInt(resolved.Version, 10)})
	return data, err
}

func (p *Provider) readBase(ctx context.Context, ref v1beta1.LaunchTemplateReference) (
	*v1beta1.ResolvedLaunchTemplate, *ec2types.ResponseLaunchTemplateData, error,
) {
	ref.Version = cmp.Or(ref.Version, "$Default")
	found, err := p.version(ctx, ref)
	if err != nil {
		return nil, nil, fmt.Errorf("reading launch template %s: %w", cmp.Or(ref.ID, ref.Name), err)
	}
	if found == nil {
		return nil, nil, awsapi.Invalidf("version %s of launch template %s does not exist", ref.Version, cmp.Or(ref.ID, ref.Name))
	}
	resolved := &v1beta1.ResolvedLaunchTemplate{ID: aws.ToString(found.LaunchTemplateId), Version: aws.ToInt64(found.VersionNumber)}
	data := cmp.Or(found.LaunchTemplateData, &ec2types.ResponseLaunchTemplateData{})
	if cached, ok := p.bases.Get(baseKey(resolved)); ok {
		data = cached.(*ec2types.ResponseLaunchTemplateData)
	}
	resolved.VolumeGiB = volumeSizes(data)
	p.bases.DeleteExpired()
	p.bases.SetDefault(baseKey(resolved), data)
	return resolved, data, nil
}

// volumeSizes leaves out the volumes whose size the template does not decide.
func volumeSizes(data *ec2types.ResponseLaunchTemplateData) map[string]int32 {
	var sizes map[string]int32
	for _, mapping := range data.BlockDeviceMappings {
		if ebs := mapping.Ebs; ebs != nil && (ebs.VolumeSize != nil || ebs.SnapshotId != nil) {
			sizes = lo.Assign(sizes, map[string]int32{aws.ToString(mapping.DeviceName): aws.ToInt32(ebs.VolumeSize)})
		}
	}
	return sizes
}

func baseKey(resolved *v1beta1.ResolvedLaunchTemplate) string {
	return fmt.Sprintf("%s/%d", resolved.ID, resolved.Version)
}

// version returns nil if the template or the version does not exist.
func (p *Provider) version(ctx context.Context, ref v1beta1.LaunchTemplateReference) (*ec2types.LaunchTemplateVersion, error) {
	out, err := p.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: lo.EmptyableToPtr(ref.ID), LaunchTemplateName: lo.EmptyableToPtr(ref.Name), Versions: []string{ref.Version},
	})
	if awsapi.IsTemplateMissing(awsapi.Code(err)) {
		return nil, nil
	}
	if err != nil || len(out.LaunchTemplateVersions) == 0 {
		return nil, err
	}
	return &out.LaunchTemplateVersions[0], nil
}
