#!/usr/bin/env bash
# Lints the Terraform module and the CloudFormation template, applies both to moto, and checks what they made.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$root/bin:$PATH

work=$(mktemp -d)
trap 'kill "${moto:-}" 2>/dev/null || true; rm -rf "$work"' EXIT

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

# Every endpoint is set in main.tf. Should one be missed, the request ends at a proxy that is not there.
export HTTP_PROXY=http://127.0.0.1:1 HTTPS_PROXY=http://127.0.0.1:1 NO_PROXY=127.0.0.1
export http_proxy=$HTTP_PROXY https_proxy=$HTTPS_PROXY no_proxy=$NO_PROXY
export AWS_EC2_METADATA_DISABLED=true TF_IN_AUTOMATION=1 TF_INPUT=0 TF_CLI_ARGS=-no-color TF_CLI_CONFIG_FILE=/dev/null
# Moto's Python would take an empty value for the name of a profile.
unset AWS_PROFILE

lint() {
  cfn-lint --include-checks I --template "$root/deploy/cloudformation/weft.yaml"
  tofu fmt -check -diff -recursive "$root/deploy" "$root/hack/verify-deploy"

  local provider mirror
  provider=$(readlink -f "$root/bin/terraform-provider-aws")
  [[ $provider =~ _v([0-9]+\.[0-9]+\.[0-9]+) ]] || fail "$provider does not have its version in its name"
  mirror=$work/mirror/registry.opentofu.org/hashicorp/aws/${BASH_REMATCH[1]}/$(go env GOHOSTOS)_$(go env GOHOSTARCH)
  mkdir -p "$mirror" "$work/hack"
  ln -s "$provider" "$mirror"
  cp -R "$root/deploy" "$work"
  cp -R "$root/hack/verify-deploy" "$work/hack"
  cd "$work/hack/verify-deploy"
  quietly tofu init -plugin-dir "$work/mirror"
  tofu validate
}

quietly() { "$@" >"$work/last.log" 2>&1 || { tail -n 60 "$work/last.log" "$work/moto.log" >&2 && fail "$*"; }; }

start_moto() {
  MOTO_IAM_LOAD_MANAGED_POLICIES=true moto_server --host 127.0.0.1 --port 0 >"$work/moto.log" 2>&1 &
  moto=$!
  until TF_VAR_endpoint=$(grep -som1 'http://127.0.0.1:[0-9]*' "$work/moto.log"); do
    kill -0 "$moto" || fail "moto did not start: $(cat "$work/moto.log")"
    sleep 0.2
  done
  export TF_VAR_endpoint AWS_ENDPOINT_URL=$TF_VAR_endpoint
}

# call SERVICE TARGET BODY sends a request in AWS's JSON protocol. Moto takes the service from the signature's scope.
call() {
  curl --silent --show-error --fail "$TF_VAR_endpoint" --data "$3" -H "X-Amz-Target: $2" -H 'Content-Type: application/x-amz-json-1.0' \
    -H "Authorization: AWS4-HMAC-SHA256 Credential=moto/20260101/us-east-1/$1/aws4_request, SignedHeaders=host, Signature=0" ||
    fail "$2: $(tail "$work/moto.log")"
}

# publish SOURCE TYPE DETAIL
publish() {
  call events AWSEvents.PutEvents "{\"Entries\": [{\"Source\": \"$1\", \"DetailType\": \"$2\", \"Detail\": \"{${3//\"/\\\"}}\"}]}" >/dev/null
}

# Each event is marked with whether it should reach a queue.
publish_events() {
  local type state
  for type in 'EC2 Spot Instance Interruption Warning' 'EC2 Instance Rebalance Recommendation' \
    'EC2 Capacity Reservation Instance Interruption Warning' 'Capacity Block Expiration Warning'; do
    publish aws.ec2 "$type" '"mark": "KEEP"'
  done
  for state in stopping stopped shutting-down terminated; do
    publish aws.ec2 'EC2 Instance State-change Notification' "\"mark\": \"KEEP\", \"state\": \"$state\""
  done
  publish aws.health 'AWS Health Event' '"mark": "KEEP", "service": "EC2", "eventTypeCategory": "scheduledChange"'
  publish aws.health 'AWS Health Event' '"mark": "DROP", "service": "RDS", "eventTypeCategory": "scheduledChange"'
  publish aws.ec2 'EC2 Instance State-change Notification' '"mark": "DROP", "state": "running"'
}

check_install() {
  local name=$1 queue messages
  tofu output -raw "$name" >"$work/values.yaml"
  helm template weft "$root/charts/weft" --values "$work/values.yaml" >"$work/chart.yaml"
  [[ $(grep -cE 'id: (subnet|sg)-[0-9a-f]+$' "$work/chart.yaml") == 4 ]] || fail "$name: the class should select two subnets and two groups"
  [[ $(grep -c 'role-arn: arn:' "$work/chart.yaml") == "$2" ]] || fail "$name: the service account should name a role for IRSA alone"

  queue=$(grep -A1 INTERRUPTION_QUEUE "$work/chart.yaml" | sed -n 's/.*value: "\(.*\)"/\1/p')
  messages=$(call sqs AmazonSQS.ReceiveMessage "{\"QueueUrl\": \"$TF_VAR_endpoint/123456789012/$queue\", \"MaxNumberOfMessages\": 10}")
  [[ $(grep -o KEEP <<<"$messages" | wc -l) -eq 9 && $messages != *DROP* ]] || fail "$name: the wrong events reached the queue: $messages"
  echo "ok: $name"
}

lint
start_moto
# Moto has neither access entries nor Pod Identity, so those are only planned.
unsupported=()
for identity in PodIdentity IRSA; do
  for resource in aws_eks_access_entry.node aws_eks_pod_identity_association.controller; do
    unsupported+=("-exclude=module.weft[\"$identity\"].$resource")
  done
done
quietly tofu apply -auto-approve "${unsupported[@]}"
quietly tofu plan
publish_events
check_install terraform_pod_identity 0
check_install terraform_irsa 1
check_install cloudformation_pod_identity 0
check_install cloudformation_irsa 1

# The role becomes read-only only while no instance would be left to bill for ever.
policy='-target=module.weft["IRSA"].aws_iam_role_policy.controller'
quietly tofu apply -auto-approve "$policy" -var observe_only=true
quietly tofu apply -auto-approve "$policy" -target=aws_instance.node -var weft_has_a_node=true
if tofu apply -auto-approve "$policy" -var weft_has_a_node=true -var observe_only=true >"$work/last.log" 2>&1; then
  fail "the role became read-only while Weft had an instance"
fi
grep -q 'Weft has instances' "$work/last.log" || fail "$(cat "$work/last.log")"
echo "ok: observe_only"
