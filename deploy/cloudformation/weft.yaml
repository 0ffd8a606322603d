AWSTemplateFormatVersion: "2010-09-09"
Description: What Weft needs in an AWS account, for one EKS cluster that already exists.

Parameters:
  ClusterName:
    Description: Name of the EKS cluster. Its authentication mode must allow access entries.
    Type: String
    AllowedPattern: ^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$
  VpcId:
    Description: The cluster's VPC.
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Description: Private subnets for the nodes. Each further zone is another chance of capacity.
    Type: List<AWS::EC2::Subnet::Id>
  NodeSecurityGroupIds:
    Description: The security groups of the cluster's other nodes, which Weft's nodes get beside the EFA group.
    Type: List<AWS::EC2::SecurityGroup::Id>
  NodePolicyArns:
    Description: More policies for the node role, such as for S3, EFS, FSx or EBS, with commas between them.
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[^, ]+(,arn:[^, ]+)*)?$
  OidcIssuer:
    Description: For IRSA, the cluster's OIDC issuer without "https://". Leave it empty for Pod Identity.
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9.-]+/id/[0-9A-Za-z-]+)?$
    ConstraintDescription: must look like oidc.eks.REGION.amazonaws.com/id/ID
  Namespace:
    Description: Namespace that the chart will be installed in.
    Type: String
    Default: weft-system
    AllowedPattern: ^[a-z0-9-]+$
  ServiceAccount:
    Description: Name of the controller's service account.
    Type: String
    Default: weft
    AllowedPattern: ^[a-z0-9.-]+$
  PermissionsBoundaryArn:
    Description: Permissions boundary for both roles.
    Type: String
    Default: ""
  ObserveOnly:
    Description: >-
      Give the controller a role that can only read, and have the chart run it with --observe-only.
      Turn it on only while Weft has no nodes, since that role cannot terminate them.
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]

Conditions:
  OnlyObserves: !Equals [!Ref ObserveOnly, "true"]
  UsePodIdentity: !Equals [!Ref OidcIssuer, ""]
  NoNodePolicies: !Equals [!Ref NodePolicyArns, ""]
  NoBoundary: !Equals [!Ref PermissionsBoundaryArn, ""]

Resources:
  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      Description: !Sub Nodes that Weft launches for cluster ${ClusterName}
      PermissionsBoundary: !If [NoBoundary, !Ref AWS::NoValue, !Ref PermissionsBoundaryArn]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: !Sub ec2.${AWS::URLSuffix}
            Action: sts:AssumeRole
      # A template cannot join two lists, so they are joined as text.
      ManagedPolicyArns: !Split
        - ","
        - !Join
          - ","
          - - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
            - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
            - !If
              - NoNodePolicies
              - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
              - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly,${NodePolicyArns}

  InstanceProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref NodeRole]

  NodeAccessEntry:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref ClusterName
      PrincipalArn: !GetAtt NodeRole.Arn
      Type: EC2_LINUX

  # It has no kubernetes.io/cluster tag: load balancer controllers expect that on only one of a node's groups.
  EfaSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: EFA traffic between the nodes that Weft launches
      VpcId: !Ref VpcId
      Tags:
        - {Key: Name, Value: !Sub "${AWS::StackName}-efa"}
        - {Key: weft.sh/discovery, Value: !Ref ClusterName}

  EfaIngress:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !GetAtt EfaSecurityGroup.GroupId
      SourceSecurityGroupId: !GetAtt EfaSecurityGroup.GroupId
      IpProtocol: "-1"

  # EFA traffic is not IP, so a rule for 0.0.0.0/0 would not let it out.
  EfaEgress:
    Type: AWS::EC2::SecurityGroupEgress
    Properties:
      GroupId: !GetAtt EfaSecurityGroup.GroupId
      DestinationSecurityGroupId: !GetAtt EfaSecurityGroup.GroupId
      IpProtocol: "-1"

  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 3600
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyTheseRules
            Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: [!GetAtt WarningsRule.Arn, !GetAtt StatesRule.Arn, !GetAtt MaintenanceRule.Arn]
          - Sid: OnlyTLS
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt Queue.Arn
            Condition:
              Bool: {aws:SecureTransport: "false"}

  WarningsRule:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Capacity Reservation Instance Interruption Warning
          # AWS documents this one under both names.
          - Capacity Block Expiration Warning
          - Capacity Block Reservation Expiration Warning
      Targets:
        - {Id: weft, Arn: !GetAtt Queue.Arn}

  StatesRule:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.ec2]
        detail-type: [EC2 Instance State-change Notification]
        detail:
          state: [stopping, stopped, shutting-down, terminated]
      Targets:
        - {Id: weft, Arn: !GetAtt Queue.Arn}

  MaintenanceRule:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.health]
        detail-type: [AWS Health Event]
        detail:
          service: [EC2]
          eventTypeCategory: [scheduledChange]
      Targets:
        - {Id: weft, Arn: !GetAtt Queue.Arn}

  ControllerRole:
    Type: AWS::IAM::Role
    Properties:
      Description: !Sub Weft's controller in cluster ${ClusterName}
      PermissionsBoundary: !If [NoBoundary, !Ref AWS::NoValue, !Ref PermissionsBoundaryArn]
      AssumeRolePolicyDocument: !If
        - UsePodIdentity
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Principal: {Service: pods.eks.amazonaws.com}
              Action: [sts:AssumeRole, sts:TagSession]
              Condition:
                StringEquals:
                  aws:RequestTag/eks-cluster-arn: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}
                  aws:RequestTag/kubernetes-namespace: !Ref Namespace
                  aws:RequestTag/kubernetes-service-account: !Ref ServiceAccount
        # Text, because the issuer is part of the condition's keys.
        - !Sub |
          {
            "Version": "2012-10-17",
            "Statement": [{
              "Effect": "Allow",
              "Principal": {"Federated": "arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/${OidcIssuer}"},
              "Action": "sts:AssumeRoleWithWebIdentity",
              "Condition": {"StringEquals": {
                "${OidcIssuer}:aud": "sts.amazonaws.com",
                "${OidcIssuer}:sub": "system:serviceaccount:${Namespace}:${ServiceAccount}"
              }}
            }]
          }
      Policies:
        - PolicyName: weft
          PolicyDocument: !If
            - OnlyObserves
            # BEGIN generated by `make generate` from deploy/iam
            - {
                "Version": "2012-10-17",
                "Statement": [
                  {
                    "Sid": "ReadEC2",
                    "Effect": "Allow",
                    "Action": "ec2:Describe*",
                    "Resource": "*",
                    "Condition": {
                      "StringEquals": {
                        "aws:RequestedRegion": !Ref "AWS::Region"
                      }
                    }
                  },
                  {
                    "Sid": "ReadInstanceProfiles",
                    "Effect": "Allow",
                    "Action": "iam:GetInstanceProfile",
                    "Resource": !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*"
                  },
                  {
                    "Sid": "ReadCluster",
                    "Effect": "Allow",
                    "Action": "eks:DescribeCluster",
                    "Resource": !Sub "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}"
                  },
                  {
                    "Sid": "ReadImageParameters",
                    "Effect": "Allow",
                    "Action": "ssm:GetParameter",
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*",
                      !Sub "arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/weft/*"
                    ]
                  },
                  {
                    "Sid": "ReadPrices",
                    "Effect": "Allow",
                    "Action": "pricing:GetProducts",
                    "Resource": "*"
                  }
                ]
              }
            - {
                "Version": "2012-10-17",
                "Statement": [
                  {
                    "Sid": "ReadEC2",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:DescribeCapacityBlockStatus",
                      "ec2:DescribeCapacityReservationTopology",
                      "ec2:DescribeCapacityReservations",
                      "ec2:DescribeImages",
                      "ec2:DescribeInstanceStatus",
                      "ec2:DescribeInstanceTypeOfferings",
                      "ec2:DescribeInstanceTypes",
                      "ec2:DescribeInstances",
                      "ec2:DescribeLaunchTemplateVersions",
                      "ec2:DescribeLaunchTemplates",
                      "ec2:DescribePlacementGroups",
                      "ec2:DescribeSecurityGroups",
                      "ec2:DescribeSpotPriceHistory",
                      "ec2:DescribeSubnets"
                    ],
                    "Resource": "*",
                    "Condition": {
                      "StringEquals": {
                        "aws:RequestedRegion": !Ref "AWS::Region"
                      }
                    }
                  },
                  {
                    "Sid": "LaunchWithExistingResources",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:CreateFleet",
                      "ec2:RunInstances"
                    ],
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}::image/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:*:snapshot/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:*:capacity-reservation/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:*:placement-group/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:*:security-group/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:key-pair/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*",
                      !Sub "arn:${AWS::Partition}:license-manager:${AWS::Region}:*:license-configuration:*"
                    ]
                  },
                  {
                    "Sid": "LaunchFromOwnTemplates",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:CreateFleet",
                      "ec2:RunInstances"
                    ],
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*"
                    ],
                    "Condition": {
                      "StringEquals": {
                        "aws:ResourceTag/weft.sh/cluster": !Ref ClusterName
                      }
                    }
                  },
                  {
                    "Sid": "LaunchTagged",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:CreateFleet",
                      "ec2:RunInstances"
                    ],
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:fleet/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*"
                    ],
                    "Condition": {
                      "StringEquals": {
                        "aws:RequestTag/weft.sh/cluster": !Ref ClusterName
                      }
                    }
                  },
                  {
                    "Sid": "CreateTagged",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:CreateLaunchTemplate",
                      "ec2:CreatePlacementGroup"
                    ],
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:placement-group/*"
                    ],
                    "Condition": {
                      "StringEquals": {
                        "aws:RequestTag/weft.sh/cluster": !Ref ClusterName
                      }
                    }
                  },
                  {
                    "Sid": "TagOnlyAtCreation",
                    "Effect": "Allow",
                    "Action": "ec2:CreateTags",
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:fleet/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:placement-group/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*"
                    ],
                    "Condition": {
                      "StringEquals": {
                        "aws:RequestTag/weft.sh/cluster": !Ref ClusterName,
                        "ec2:CreateAction": [
                          "CreateFleet",
                          "CreateLaunchTemplate",
                          "CreatePlacementGroup",
                          "RunInstances"
                        ]
                      }
                    }
                  },
                  {
                    "Sid": "DeleteOwn",
                    "Effect": "Allow",
                    "Action": [
                      "ec2:DeleteLaunchTemplate",
                      "ec2:DeletePlacementGroup",
                      "ec2:TerminateInstances"
                    ],
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*",
                      !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:placement-group/*"
                    ],
                    "Condition": {
                      "StringEquals": {
                        "aws:ResourceTag/weft.sh/cluster": !Ref ClusterName
                      }
                    }
                  },
                  {
                    "Sid": "RebootOwn",
                    "Effect": "Allow",
                    "Action": "ec2:RebootInstances",
                    "Resource": !Sub "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*",
                    "Condition": {
                      "StringEquals": {
                        "aws:ResourceTag/weft.sh/cluster": !Ref ClusterName
                      }
                    }
                  },
                  {
                    "Sid": "PassNodeRole",
                    "Effect": "Allow",
                    "Action": "iam:PassRole",
                    "Resource": !GetAtt NodeRole.Arn,
                    "Condition": {
                      "StringEquals": {
                        "iam:PassedToService": [
                          "ec2.amazonaws.com",
                          "ec2.amazonaws.com.cn"
                        ]
                      }
                    }
                  },
                  {
                    "Sid": "ReadInstanceProfiles",
                    "Effect": "Allow",
                    "Action": "iam:GetInstanceProfile",
                    "Resource": !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*"
                  },
                  {
                    "Sid": "ReadCluster",
                    "Effect": "Allow",
                    "Action": "eks:DescribeCluster",
                    "Resource": !Sub "arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}"
                  },
                  {
                    "Sid": "ReadImageParameters",
                    "Effect": "Allow",
                    "Action": "ssm:GetParameter",
                    "Resource": [
                      !Sub "arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*",
                      !Sub "arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/weft/*"
                    ]
                  },
                  {
                    "Sid": "ReadPrices",
                    "Effect": "Allow",
                    "Action": "pricing:GetProducts",
                    "Resource": "*"
                  },
                  {
                    "Sid": "ReadInterruptions",
                    "Effect": "Allow",
                    "Action": [
                      "sqs:DeleteMessage",
                      "sqs:GetQueueUrl",
                      "sqs:ReceiveMessage"
                    ],
                    "Resource": !GetAtt Queue.Arn
                  }
                ]
              }
            # END generated

  PodIdentityAssociation:
    Type: AWS::EKS::PodIdentityAssociation
    Condition: UsePodIdentity
    Properties:
      ClusterName: !Ref ClusterName
      Namespace: !Ref Namespace
      ServiceAccount: !Ref ServiceAccount
      RoleArn: !GetAtt ControllerRole.Arn

Outputs:
  HelmValues:
    Description: A values file for the chart, with a default pool and class. It lacks only image.repository.
    Value: !Sub
      - >-
        {"clusterName": "${ClusterName}", "region": "${AWS::Region}", "interruptionQueue": "${Queue.QueueName}",
        "observeOnly": ${ObserveOnly}, "serviceAccount": {"name": "${ServiceAccount}", "roleARN": "${RoleArn}"},
        "defaultPool": {"enabled": true, "instanceProfile": "${InstanceProfile}", "classSpec": {
        "subnetSelectorTerms": [{"id": "${Subnets}"}],
        "securityGroupSelectorTerms": [{"id": "${EfaSecurityGroup.GroupId}"}, {"id": "${Groups}"}]}}}
      - RoleArn: !If [UsePodIdentity, "", !GetAtt ControllerRole.Arn]
        Subnets: !Join ['"}, {"id": "', !Ref SubnetIds]
        Groups: !Join ['"}, {"id": "', !Ref NodeSecurityGroupIds]
  ControllerRoleArn:
    Description: The controller's role.
    Value: !GetAtt ControllerRole.Arn
  NodeRoleArn:
    Description: The nodes' role.
    Value: !GetAtt NodeRole.Arn
  InstanceProfile:
    Description: For an EFANodeClass's instanceProfile.
    Value: !Ref InstanceProfile
  EfaSecurityGroupId:
    Description: The group that lets EFA traffic pass between nodes.
    Value: !GetAtt EfaSecurityGroup.GroupId
  InterruptionQueue:
    Description: Name of the queue.
    Value: !GetAtt Queue.QueueName
