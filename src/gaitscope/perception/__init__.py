"""From one view's frames to each person's track: keypoints and a mask, in pixels."""
