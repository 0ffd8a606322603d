resource "aws_iam_role" "node" {
  name        = "${local.name}-node"
  description = "Nodes that Weft launches for cluster ${var.cluster_name}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "ec2.${data.aws_partition.current.dns_suffix}" }
      Action    = "sts:AssumeRole"
    }]
  })
  permissions_boundary = var.permissions_boundary_arn
  tags                 = var.tags
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"])

  role       = aws_iam_role.node.name
  policy_arn = "arn:${local.partition}:iam::aws:policy/${each.key}"
}

resource "aws_iam_role_policy_attachment" "node_extra" {
  for_each = var.node_policy_arns

  role       = aws_iam_role.node.name
  policy_arn = each.value
}

resource "aws_iam_instance_profile" "node" {
  name = aws_iam_role.node.name
  role = aws_iam_role.node.name
  tags = var.tags
}

resource "aws_eks_access_entry" "node" {
  cluster_name  = var.cluster_name
  principal_arn = aws_iam_role.node.arn
  type          = "EC2_LINUX"
  tags          = var.tags
}

# It has no kubernetes.io/cluster tag: load balancer controllers expect that on only one of a node's groups.
resource "aws_security_group" "efa" {
  name        = "${local.name}-efa"
  description = "EFA traffic between the nodes that Weft launches"
  vpc_id      = data.aws_eks_cluster.this.vpc_config[0].vpc_id
  tags        = merge(var.tags, { Name = "${local.name}-efa", "weft.sh/discovery" = var.cluster_name })
}

resource "aws_vpc_security_group_ingress_rule" "efa" {
  security_group_id            = aws_security_group.efa.id
  referenced_security_group_id = aws_security_group.efa.id
  ip_protocol                  = "-1"
  tags                         = var.tags
}

# EFA traffic is not IP, so a rule for 0.0.0.0/0 would not let it out.
resource "aws_vpc_security_group_egress_rule" "efa" {
  security_group_id            = aws_security_group.efa.id
  referenced_security_group_id = aws_security_group.efa.id
  ip_protocol                  = "-1"
  tags                         = var.tags
}
