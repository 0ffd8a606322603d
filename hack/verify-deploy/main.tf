# Both ways to install, each with both kinds of identity, on moto. Only run.sh should apply this.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "endpoint" {
  type = string

  validation {
    condition     = startswith(var.endpoint, "http://127.0.0.1:")
    error_message = "The endpoint must be moto, on loopback."
  }
}

variable "observe_only" {
  type    = bool
  default = false
}

variable "weft_has_a_node" {
  type    = bool
  default = false
}

provider "aws" {
  region                  = "us-east-1"
  access_key              = "moto"
  secret_key              = "moto"
  skip_metadata_api_check = true
  max_retries             = 1

  endpoints {
    cloudformation = var.endpoint
    ec2            = var.endpoint
    eks            = var.endpoint
    events         = var.endpoint
    iam            = var.endpoint
    sqs            = var.endpoint
    sts            = var.endpoint
  }
}

locals {
  identities = toset(["PodIdentity", "IRSA"])
  s3_policy  = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count = 2

  vpc_id     = aws_vpc.this.id
  cidr_block = cidrsubnet(aws_vpc.this.cidr_block, 4, count.index)
}

resource "aws_security_group" "nodes" {
  vpc_id = aws_vpc.this.id
}

resource "aws_eks_cluster" "this" {
  name     = "example"
  role_arn = "arn:aws:iam::123456789012:role/cluster"

  vpc_config {
    subnet_ids = aws_subnet.private[*].id
  }
}

data "aws_ami_ids" "any" {
  owners = ["amazon"]
}

resource "aws_instance" "node" {
  count = var.weft_has_a_node ? 1 : 0

  ami           = data.aws_ami_ids.any.ids[0]
  instance_type = "c5n.9xlarge"
  subnet_id     = aws_subnet.private[0].id
  tags          = { "weft.sh/cluster" = aws_eks_cluster.this.name }
}

module "weft" {
  source     = "../../deploy/terraform"
  for_each   = local.identities
  depends_on = [aws_eks_cluster.this]

  name                    = "terraform-${each.key}"
  identity                = each.key
  observe_only            = var.observe_only
  cluster_name            = aws_eks_cluster.this.name
  subnet_ids              = aws_subnet.private[*].id
  node_security_group_ids = [aws_security_group.nodes.id]
  node_policy_arns        = each.key == "IRSA" ? { s3 = local.s3_policy } : {}
}

resource "aws_cloudformation_stack" "weft" {
  for_each = local.identities

  name          = "stack-${each.key}"
  template_body = file("../../deploy/cloudformation/weft.yaml")
  capabilities  = ["CAPABILITY_IAM"]
  parameters = {
    ClusterName          = aws_eks_cluster.this.name
    VpcId                = aws_vpc.this.id
    SubnetIds            = join(",", aws_subnet.private[*].id)
    NodeSecurityGroupIds = aws_security_group.nodes.id
    NodePolicyArns       = each.key == "IRSA" ? local.s3_policy : ""
    OidcIssuer           = each.key == "IRSA" ? "oidc.eks.us-east-1.amazonaws.com/id/EXAMPLE" : ""
  }
}
