<View>
  <!-- For a team's own project of whole recordings. `callsift serve` with its prelabel option marks
       the calls of each trained target that has a label of the same name here. -->
  <Labels name="label" toName="audio">
    <Label value="TARGET"/>
  </Labels>
  <Audio name="audio" value="$audio"/>
</View>
